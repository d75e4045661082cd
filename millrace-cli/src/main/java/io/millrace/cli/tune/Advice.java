package io.millrace.cli.tune;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the search found.
 *
 * @param limits the settings that were confirmed, if any were
 * @param rates the highest rate, unless the goal is out of reach at any rate
 */
record Advice(
        Verdict verdict,
        String explanation,
        @Nullable Limits limits,
        RateSearch.@Nullable Bracket rates,
        List<Attempt> attempts) {

    enum Verdict {
        TUNED,
        DEFAULTS_AS_GOOD,
        UNCONFIRMED,
        UNREACHABLE
    }
}
