"""Files that fit their size limits can still cost too much, or be misread. Each gets one line that names the cause."""

import zipfile

from lab import *

# It compiles to more than 100 kB.
PATTERN = "'(?:(a|b)c){500}'"
PATTERN_LIMIT = "once compiled, the patterns up to here pass the limit of 128 MiB"
RUN = ["run", "--headless", "--ca-dir", "ca"]


def pinhole(*words):
    return subprocess.run([PINHOLE, *words], capture_output=True, text=True, stdin=subprocess.DEVNULL)


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return "./" + name


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number >= 0x80 else bytes([number])


def sized(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


class CostlyFiles(Scenario):
    def assertRefused(self, words, pattern):
        outcome = pinhole(*words)
        self.assertEqual(outcome.returncode, 2, outcome.stderr[-300:])
        self.assertRegex(outcome.stderr.splitlines()[-1], pattern)

    def test_conditions_and_actions_count_over_a_whole_file(self):
        rule = "~q|" * 4998 + "~q => hang\n"
        self.assertEqual(pinhole(*RUN, "--rules", write("rules", rule * 10), "--", "true").returncode, 0)
        for text, line in [(rule * 10 + "~q => hang", 11), ("~q => " + "hook a;" * 50_000, 1)]:
            self.assertRefused([*RUN, "--rules", write("rules", text), "--", "true"],
                               rf"rules:{line}:\d+: the conditions and actions up to here pass the limit of 50000")

    def test_patterns_count_wherever_many_are_kept(self):
        texts = [f"~u {PATTERN} => hang\n" * 9000, "~q => " + f"replace request.url {PATTERN} a;" * 9000]
        for text in texts:
            self.assertRefused([*RUN, "--rules", write("rules", text), "--", "true"], PATTERN_LIMIT)
        for option, text in [("ignore", PATTERN), ("rule", f"{PATTERN} => hang")]:
            settings = write("config.json", json.dumps({option: [text] * 9000}))
            self.assertRefused([*RUN, "--config", settings, "--", "true"], f"--{option}: .*{PATTERN_LIMIT}")
        self.assertRefused(["learn", write("lesson", f"task: a\ncheck: {f'{PATTERN} ' * 100}\n" * 90)], PATTERN_LIMIT)

    def test_a_lesson_is_bounded_in_what_is_checked_before_it_opens(self):
        start = "capture: hello.pcapng\nstep: a\npane: workbench\n"
        for line, noun, limit in [("step: a", "steps", 1000), ("roots: a", "files", 200), ("pin: key 1", "pins", 200),
                                  ("mark: a", "texts to find", 5000)]:
            self.assertRefused(["learn", write("lesson", start + f"{line}\n" * (limit + 1))],
                               rf"lesson:\d+: more {noun} than the limit of {limit};")
        self.assertRefused(["learn", write("lesson", "\n" * 300_000)], "larger than the limit of 256 KiB")

    def test_descriptors_are_bounded_in_values_and_in_names(self):
        messages = b"".join(sized(4, sized(1, b"%d" % number)) for number in range(70_000))
        for content, cause in [(b"\x78\0" * 2_000_000, "the descriptors pass the limit of 2000000 values"),
                               (sized(2, b"p" * 990) + messages, "the full names pass the limit of 64 MiB")]:
            path = write("set.pb", sized(1, sized(1, b"a") + content))
            self.assertRefused(["dump", "unread.pcap", "--proto", path], f"set.pb: {cause}$")

    def test_protoc_is_bounded_in_memory_even_by_what_is_imported(self):
        write("large.proto", 'syntax = "proto3";' + "".join(f"message M{number}{{}}" for number in range(1_000_000)))
        path = write("small.proto", 'syntax = "proto3"; import "large.proto";')
        self.assertRefused(["dump", "unread.pcap", "--proto", path], "protoc needs more memory than its limit of 450 MiB")

    def test_lines_that_end_in_a_carriage_return_are_not_misread(self):
        self.assertRefused(["dump", "unread.pcap", "--proto", write("old.proto", '// a\rsyntax = "proto3";\r')], "end in CR alone")
        self.assertRefused(["send", "practice", write("request", "GET / HTTP/1.1\rHost: a\r\r")], "end in CR alone")

    def test_typed_requests_are_bounded_in_number_and_in_what_is_checked(self):
        self.assertRefused(["send", "practice", write("request", "GET / HTTP/1.1\n\n" * 10_001)], "limit of 10000")
        outcome = pinhole("send", "practice", write("request", f"GET / HTTP/1.1\nA: {'a' * (1 << 20)}\n\n"))
        self.assertIn("note: a head is over 1 MiB, so it is not checked", outcome.stdout)

    def test_an_app_names_only_its_first_unread_files(self):
        with zipfile.ZipFile("app.apk", "w") as archive:
            for number in range(130):
                archive.writestr(f"{number}.cer", "a")
        lines = pinhole("pins", "--app", "app.apk").stderr.splitlines()
        self.assertEqual(lines[100:], ["pinhole: other files that were not read: 30"])


main()
