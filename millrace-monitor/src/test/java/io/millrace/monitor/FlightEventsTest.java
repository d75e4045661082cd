package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightEventsTest {
    private static final int REFUSALS = 20_000;

    @Test
    void aRecordingShowsResizesRefusalsAndATaskThatIsStillStuck(@TempDir Path directory) throws Exception {
        Path file = directory.resolve("pool.jfr");
        long began = System.nanoTime();
        // The pool comes first, as it does when a recording is started in production.
        TaskPool pool = TaskPool.builder("orders")
                .threads(0, 1)
                .queueCapacity(0)
                .slowTaskThreshold(Duration.ofMillis(100))
                .build();
        TaskGroup partner = pool.group("partner", g -> {});
        try (Recording recording = new Recording()) {
            recording.start();
            CountDownLatch refusedAndReported = new CountDownLatch(2);
            pool.onFinding(Duration.ofHours(1), finding -> {
                if (finding.kind() == Finding.Kind.STUCK_TASK) {
                    refusedAndReported.countDown();
                }
            });
            partner.withName("fetch").submit(() -> {
                refusedAndReported.await();
                return null;
            });
            for (int i = 0; i < REFUSALS; i++) {
                assertThat(partner.withName("extra").tryExecute(() -> {})).isFalse();
            }
            refusedAndReported.countDown();
            pool.close();
            recording.dump(file);
        }
        long seconds = Duration.ofNanos(System.nanoTime() - began).toSeconds() + 1;
        Map<String, List<RecordedEvent>> events = RecordingFile.readAllEvents(file).stream()
                .collect(Collectors.groupingBy(event -> event.getEventType().getName()));

        assertThat(events.get("io.millrace.Resize"))
                .extracting(event -> event.getInt("after"))
                .containsExactlyInAnyOrder(1, 0);
        assertThat(events.get("io.millrace.Refusal"))
                .hasSizeBetween(FlightEvents.REFUSALS_A_SECOND, (int) seconds * FlightEvents.REFUSALS_A_SECOND)
                .allSatisfy(event -> {
                    assertThat(event.getString("pool")).isEqualTo("orders");
                    assertThat(event.getString("task")).isEqualTo("extra");
                    assertThat(event.getString("group")).isEqualTo("partner");
                    assertThat(event.getStackTrace().getFrames())
                            .anyMatch(frame -> frame.getMethod().getName().equals("tryExecute"));
                });
        assertThat(events.get("io.millrace.SlowTask"))
                .allMatch(event -> event.getDuration("runningFor").toMillis() >= 100)
                .filteredOn(event -> event.getString("task").equals("fetch"))
                .allMatch(event -> "partner".equals(event.getString("group")))
                .anyMatch(event -> !event.getBoolean("ended")
                        && event.getString("workerStack").contains("CountDownLatch.await"))
                .anyMatch(event -> event.getBoolean("ended"));
        assertThat(events.get("io.millrace.Finding"))
                .anyMatch(event -> event.getString("kind").equals("STUCK_TASK"));
    }
}
