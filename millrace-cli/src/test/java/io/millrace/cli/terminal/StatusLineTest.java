package io.millrace.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class StatusLineTest {
    private final StringWriter err = new StringWriter();

    @Test
    void onATerminalEachLineCoversTheLast() {
        StatusLine status = new StatusLine(new PrintWriter(err), true);
        status.show("long");
        status.show("ok");
        status.println("kept");
        assertThat(err.toString()).isEqualTo("\rlong\rok  \r  \rkept" + System.lineSeparator());
    }

    @Test
    void theBarShowsTheFraction() {
        new StatusLine(new PrintWriter(err), true).showBar(0.25, "fixed");
        assertThat(err.toString()).isEqualTo("\r[######------------------]  25%  fixed");
    }

    @Test
    void elsewhereOnlyLinesThatStayArePrinted() {
        StatusLine status = new StatusLine(new PrintWriter(err), false);
        status.showBar(0.5, "half");
        status.println("kept");
        assertThat(err.toString()).isEqualTo("kept" + System.lineSeparator());
    }
}
