package io.millrace.parity;

/** What can go wrong for a program's users. Being slow is not on the list, until something gives up waiting. */
enum Harm {
    HUNG,
    LOST,
    FAILED,
    REFUSED,
    TIMED_OUT,
    WRONG_RESULT,
    OUT_OF_ORDER,
    OUT_OF_MEMORY,
    LEAKED_CONTEXT,
    STRAY_INTERRUPT,
    LOST_FAILURE,
    FALSE_ALARM
}
