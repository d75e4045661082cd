package io.millrace.cli.scenario;

import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Something that tasks call and that has limits of its own, such as a database.
 *
 * @param connections how many calls it takes at once; 0 for any number
 * @param timeout how long a call waits for a connection before it fails
 * @param crowdedAbove how many calls at once it serves at full speed; 0 for any number
 */
public record Resource(String name, int connections, long timeout, int crowdedAbove, Crowding whenCrowded) {
    /** What HikariCP gives a caller. */
    static final long DEFAULT_TIMEOUT = 30 * Values.SECOND;

    /** What a crowd does to a back end. */
    public enum Crowding {
        /** It gets as much done as before, so twice the calls take twice as long. */
        SLOWS,
        /** It gets less done, so twice the calls take four times as long. */
        THRASHES
    }

    /** Returns how many times longer a call takes that is one of this many. */
    public double slowdown(int calls) {
        double crowd = crowdedAbove == 0 ? 1 : Math.max(1, (double) calls / crowdedAbove);
        return whenCrowded == Crowding.SLOWS ? crowd : crowd * crowd;
    }

    /** Returns the number of calls at once past which it gets no more done, if there is one. */
    public OptionalInt usefulCalls() {
        return IntStream.of(connections, crowdedAbove)
                .filter(calls -> calls > 0)
                .min();
    }
}
