// ncurses with wide characters, and the macros, globals and unions around it that Swift cannot import.
#pragma once
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <signal.h>

static const attr_t PH_BOLD = A_BOLD, PH_DIM = A_DIM, PH_ITALIC = A_ITALIC;
static const attr_t PH_UNDERLINE = A_UNDERLINE, PH_REVERSE = A_REVERSE;
static const mmask_t PH_CLICK = BUTTON1_PRESSED, PH_WHEEL_UP = BUTTON4_PRESSED, PH_WHEEL_DOWN = BUTTON5_PRESSED;

static inline WINDOW *ph_window(void) { return stdscr; }
static inline int ph_color_count(void) { return COLORS; }

/// A string capability, or null if the terminal lacks it.
static inline const char *ph_capability(const char *name) {
    const char *value = tigetstr(name);
    return value == (const char *)-1 ? NULL : value;
}

/// Sets one cell, with a pair number that may not fit a short. `text` ends with a null.
static inline void ph_put(int y, int x, const wchar_t *text, attr_t attributes, int pair) {
    cchar_t cell;
    if (setcchar(&cell, text, attributes, 0, &pair) == OK) mvwadd_wch(stdscr, y, x, &cell);
}

static inline bool ph_signal_is_ignored(const struct sigaction *action) { return action->sa_handler == SIG_IGN; }

static inline void ph_handle_signal(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_flags = SA_RESTART | SA_ONSTACK};
    action.sa_handler = handler;
    sigaction(number, &action, NULL);
}
