package io.millrace.graph;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mermaid, DOT and timings. */
class DiagramTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final GraphBuilder steps = TaskGraph.builder("checkout");
    private final Input<String> id = steps.input("id");
    private final Node<Integer> cart = steps.add("load cart", id, Integer::parseInt);
    private final Node<String> quote = steps.add("quote", id, cart, String::repeat);

    @Test
    void aGraphIsDrawnInMermaid() {
        assertThat(steps.build().toMermaid()).isEqualTo("""
                flowchart LR
                  n0(["id"])
                  n1["load cart"]
                  n0 --> n1
                  n2["quote"]
                  n0 --> n2
                  n1 --> n2
                """);
    }

    @Test
    void aGraphIsDrawnInDot() {
        assertThat(steps.build().toDot()).isEqualTo("""
                digraph {
                  label="checkout"
                  rankdir=LR
                  node [shape=box]
                  n0 [label="id", shape=ellipse]
                  n1 [label="load cart"]
                  n0 -> n1
                  n2 [label="quote"]
                  n0 -> n2
                  n1 -> n2
                }
                """);
    }

    @Test
    void aRunIsDrawnWithItsStatesAndTimings() {
        GraphRun run = steps.build().timed().with(id, "not a number").run(pools.create());
        failure(run);
        String timing = "failed in \\d+\\.\\d{3} ms, from \\d+\\.\\d{3} ms";

        assertThat(run.toMermaid())
                .containsPattern("n1\\[\"load cart<br>" + timing + "\"]:::failed\n")
                .contains("n2[\"quote<br>cancelled\"]:::cancelled\n", "classDef failed fill:");
        assertThat(run.toDot())
                .containsPattern("n1 \\[label=\"load cart\\\\n" + timing + "\", style=filled")
                .contains("n2 [label=\"quote\\ncancelled\"");
    }

    @Test
    void timingsLieWithinTheRunAndFollowTheDependencies() {
        AtomicLong inside = new AtomicLong();
        Node<Boolean> slow = steps.add("slow", quote, text -> {
            long start = System.nanoTime();
            LockSupport.parkNanos(2_000_000);
            return inside.compareAndSet(0, System.nanoTime() - start);
        });
        TaskPool pool = pools.create();
        long before = System.nanoTime();
        GraphRun run = steps.build().with(id, "2").timed().run(pool);
        result(run);
        Duration whole = Duration.ofNanos(System.nanoTime() - before);

        NodeTiming first = run.timingOf(cart).orElseThrow();
        NodeTiming last = run.timingOf(slow).orElseThrow();
        assertThat(last.start()).isGreaterThanOrEqualTo(first.start().plus(first.duration()));
        assertThat(last.duration()).isBetween(Duration.ofNanos(inside.get()), whole.minus(last.start()));
        assertThat(run.timingOf(id)).isEmpty();
    }

    @Test
    void aRunThatIsNotTimedHasStatesOnly() {
        GraphRun run = steps.build().with(id, "2").run(pools.create());
        result(run);

        assertThat(run.timingOf(cart)).isEmpty();
        assertThat(run.toMermaid()).contains("n1[\"load cart<br>succeeded\"]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a\"] --> b[\"c",
                "<b>bold</b>",
                "`*em*` _em_",
                "#35; &amp;",
                "%%{init: {}}%%",
                "$$x^2$$",
                "fa:fa-user",
                "- item",
                "go direction TB",
                "back\\slash\\",
                "\\N",
                "größe 日本 🚀"
            })
    void aNameStaysText(String name) {
        GraphBuilder builder = TaskGraph.builder(name);
        builder.add(name, () -> 1);

        String mermaid = only(
                builder.build().toMermaid(),
                "flowchart LR\n  n0\\[\"((?:[\\p{L}\\d]|(?<=[\\p{L}\\d])[ _-]|#\\d+;)+)\"]\n");
        assertThat(mermaid).doesNotContain("direction ");
        assertThat(Pattern.compile("#(\\d+);")
                        .matcher(mermaid)
                        .replaceAll(entity ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(entity.group(1))))))
                .isEqualTo(name);

        String dot =
                only(builder.build().toDot(), "(?s).*\n  n0 \\[label=\"((?:[^\"\\\\&]|\\\\[\"\\\\]|&amp;)+)\"]\n}\n");
        assertThat(dot.replaceAll("\\\\(.)", "$1").replace("&amp;", "&")).isEqualTo(name);
        assertThat(builder.build().toDot()).contains("\n  label=\"" + dot + "\"\n");
    }

    @Test
    void controlCharactersAreSpelledOut() {
        GraphBuilder builder = TaskGraph.builder("g");
        Node<Integer> node = builder.add("a\nb\033[2J", () -> 1);

        assertThat(node).hasToString("'a\\u000ab\\u001b[2J'");
        assertThat(builder.build().toDot()).contains("a\\\\u000ab\\\\u001b[2J");
        assertThat(builder.build().toMermaid()).hasLineCount(2).doesNotContain("\033", "#27;");
    }

    private static String only(String text, String pattern) {
        assertThat(text).matches(pattern);
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}
