import Testing

/// Each script in its real shell.
@Suite struct CompletionTests {
    @Test(arguments: [("veri", "verify"), ("dump --keyl", "--keylog"), ("verify --as okh", "okhttp")])
    func bashAndFishComplete(typed: String, expected: String) throws {
        let bash = """
            eval "$($PINHOLE completions bash)"; COMP_WORDS=(pinhole \(typed)); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _pinhole pinhole "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
            """
        #expect(try shell(bash).lines == [expected])
        // fish completes only the commands that it can find.
        let fish = try shell(
            #"PATH=${PINHOLE%/*}:$PATH fish --no-config -c '$PINHOLE completions fish | source; complete -C "pinhole \#(typed)"' | cut -f1"#
        )
        #expect(fish.lines.first == expected, "\(fish.errors)")
    }

    @Test func zshCompletes() throws {
        let tmux = try Tmux("zsh -f")
        try shell("$PINHOLE completions zsh > _pinhole", in: tmux.scratch.path)
        try tmux.enter("fpath=(\(tmux.scratch.path) $fpath); autoload -U compinit; compinit -u -D; echo read''y")
        try tmux.wait(for: "ready")
        try tmux.type("pinhole veri\t--pin-m\tpub\t")
        try tmux.wait(for: "pinhole verify --pin-mode public-key")
    }
}
