package io.millrace.bench.rows;

import java.util.OptionalDouble;

/** The figures of one run, as seen from one Millrace entry in one row. A figure not measured is empty. */
public interface Figures {
    /** {@return this entry's figure} */
    double own();

    /** {@return the best figure of a peer in this row} */
    OptionalDouble bestPeer();

    /** {@return one peer's figure in this row} */
    OptionalDouble peer(Contender peer);

    /** {@return this entry's figure in another row} */
    OptionalDouble ownIn(String row);
}
