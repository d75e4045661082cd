package io.millrace.servers;

import io.millrace.Overflow;
import java.util.List;

final class Policies {
    static final String ALL = "io.millrace.servers.Policies#all";

    private Policies() {}

    static List<Overflow> all() {
        return List.of(
                Overflow.block(),
                Overflow.reject(),
                Overflow.callerRuns(),
                Overflow.discard(),
                Overflow.discardOldest());
    }
}
