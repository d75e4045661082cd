package io.millrace.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.FailedTask;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A finding points at the program's own line, however many frames of the JDK and of libraries lie above it. */
class PlacesTest {
    private static ThreadSnapshot in(String frames) {
        List<StackTraceElement> stack = Stream.of(frames.split(" "))
                .map(frame -> {
                    int dot = frame.lastIndexOf('.');
                    return new StackTraceElement(frame.substring(0, dot), frame.substring(dot + 1), "F.java", 1);
                })
                .toList();
        return new ThreadSnapshot(
                "worker",
                1,
                Thread.State.WAITING,
                Activity.AT_FUTURE,
                Optional.empty(),
                Duration.ZERO,
                Optional.empty(),
                Optional.empty(),
                stack);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "java.util.concurrent.CompletableFuture.get jdk.internal.net.http.HttpClientImpl.send",
                "java.sql.DriverManager.getConnection",
                "org.h2.message.DbException.get com.zaxxer.hikari.pool.ProxyStatement.executeQuery",
                "sun.nio.ch.Net.poll org.postgresql.core.PGStream.receiveChar org.hibernate.Loader.list"
            })
    void aWaitOrAFailureIsPlacedAtTheCaller(String above) {
        ThreadSnapshot thread = in(above + " shop.Orders.load shop.Pages.render org.springframework.aop.Proxy.invoke");
        Exception failure = new IllegalStateException();
        failure.setStackTrace(thread.stack().toArray(StackTraceElement[]::new));

        assertThat(thread.where()).isEqualTo(" at Orders.load(F.java:1)");
        assertThat(FailedTask.of("load", failure).describe()).endsWith(", at Orders.load(F.java:1)");
    }

    @Test
    void aTaskThatIsAllALibrarysIsPlacedInIt() {
        assertThat(in("sun.nio.ch.Net.poll org.apache.kafka.Sender.poll org.apache.kafka.Sender.run")
                        .where())
                .isEqualTo(" at Sender.poll(F.java:1)");
    }

    @Test
    void aLongStackIsCutAroundTheProgramsFrames() {
        ThreadSnapshot thread =
                in("org.h2.Query.run ".repeat(30) + "shop.Orders.load" + " shop.Pages.render".repeat(9));
        Found found = new Found(Finding.Kind.STUCK_TASK, "app", "", "", Map.of(), Map.of(), List.of(thread), "");

        assertThat(found.toString().lines().map(String::strip))
                .containsSequence(
                        "at org.h2.Query.run(F.java:1)",
                        "... 14 more",
                        "at shop.Orders.load(F.java:1)",
                        "at shop.Pages.render(F.java:1)",
                        "at shop.Pages.render(F.java:1)",
                        "... 7 more");
    }
}
