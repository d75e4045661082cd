package io.millrace.cli.inspect;

import java.time.Instant;
import java.util.List;
import org.jline.utils.AttributedString;

/** What {@code top} knows of a JVM, from its monitor or from its threads. */
interface View {
    /** Takes another reading. */
    void refresh();

    /** The names of all pools in the latest reading, shown or not. */
    List<String> poolNames();

    /** A line of {@code name=value} pairs for each pool that is shown. */
    List<String> plainLines();

    List<AttributedString> draw(Screen screen, Instant now);
}
