package io.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class MainTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @Test
    void aFigureComesBackFromItsJvm() {
        assertThat(run("--quick", "--rows", " Timer-Bytes", "--pools", "STPE"))
                .as(err.toString())
                .isZero();
        // A scheduled task, its adapter and its slot in the heap.
        assertThat(out.toString()).containsPattern("\\| timer-bytes .* stpe (9\\d|1\\d\\d)\\b");
    }

    @Test
    void aBadChoiceIsNamed() {
        assertThat(run("--rows", "feed2")).isEqualTo(2);
        assertThat(run("--rows", "feed1", "--pools", "netty")).isEqualTo(2);
        assertThat(run("--core", "nowhere")).isEqualTo(2);
        assertThat(run("--forks", "0")).isEqualTo(2);
        assertThat(err.toString())
                .contains(
                        "no row is named 'feed2'", "no chosen row has a chosen pool", "--core nowhere", "--forks is 0");
    }

    private int run(String... args) {
        return Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(args);
    }
}
