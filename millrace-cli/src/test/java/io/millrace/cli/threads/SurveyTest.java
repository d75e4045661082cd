package io.millrace.cli.threads;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.threads.PoolReport.Finding;
import io.millrace.cli.threads.PoolReport.Kind;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Sequences of dumps that a real program cannot be made to give on demand. */
class SurveyTest {
    private static final String COMPUTING = "RUNNABLE";
    private static final String SLEEPING = "TIMED_WAITING\n\tat java.lang.Thread.sleep(java.base@17/Native Method)";
    private static final String BLOCKED = "BLOCKED (on object monitor)\n\t- waiting to lock <0x01> (a shop.Stock)";
    private static final String GETTING = "WAITING\n\tat java.util.concurrent.FutureTask.get(FutureTask.java:1)";
    private static final String IDLE = "WAITING\n\tat java.util.concurrent.ThreadPoolExecutor.getTask(T.java:1)";

    private static String thread(String name, int id, int cpuMillis, String state) {
        return "\"" + name + "\" #" + id + " prio=5 cpu=" + cpuMillis + ",00ms\n   java.lang.Thread.State: " + state
                + "\n\tat shop.Job.run(Job.java:7)\n\tat java.util.concurrent.ThreadPoolExecutor.runWorker(T.java:2)\n\n";
    }

    private static String pool(int threads, int cpuMillis, String state) {
        return IntStream.range(0, threads)
                .mapToObj(id -> thread("jobs-" + id, id, cpuMillis, state))
                .collect(Collectors.joining());
    }

    private static Survey survey(int samples, IntFunction<String> dumps) {
        Survey survey = new Survey(Duration.ofSeconds(3));
        IntStream.range(0, samples).forEach(i -> survey.add(new ThreadDump(dumps.apply(i), i * 1_000_000_000L)));
        return survey;
    }

    private static List<Kind> findings(int samples, IntFunction<String> dumps) {
        return survey(samples, dumps).pools().stream()
                .flatMap(pool -> pool.findings().stream())
                .map(Finding::kind)
                .toList();
    }

    @Test
    void aBatchThatComputesOnEveryThreadIsHealthy() {
        assertThat(findings(6, i -> pool(4, 900 * i, COMPUTING))).isEmpty();
    }

    @Test
    void saturationNeedsEnoughSamplesThatAllAgree() {
        assertThat(findings(6, i -> pool(4, i, SLEEPING))).containsExactly(Kind.SATURATED);
        assertThat(findings(5, i -> pool(4, i, SLEEPING))).isEmpty();
        assertThat(findings(6, i -> pool(4, i, i == 2 ? IDLE : SLEEPING))).isEmpty();
        assertThat(findings(9, i -> pool(4, i, i == 2 ? IDLE : SLEEPING))).containsExactly(Kind.SATURATED);
    }

    @Test
    void aPoolThatStillGrowsIsNotSaturated() {
        assertThat(findings(6, i -> pool(4 + i, i, SLEEPING))).isEmpty();
    }

    @Test
    void aPassingLineIsNoFinding() {
        assertThat(findings(6, i -> pool(4, 50 * i, i > 3 ? BLOCKED : COMPUTING)))
                .isEmpty();
    }

    @Test
    void aLoneThreadIsStuckOnlyIfNothingCouldGiveItsResult() {
        assertThat(findings(6, i -> pool(1, 1, GETTING))).containsExactly(Kind.STUCK);
        assertThat(findings(6, i -> pool(1, i, GETTING))).isEmpty();
        assertThat(findings(6, i -> pool(1, 1, GETTING) + thread("helper", 9, 900 * i, COMPUTING)))
                .isEmpty();
    }

    @Test
    void aCallOfTheJdksHttpClientWaitsForTheOtherSideAndNotForATask() {
        String sending = "WAITING\n\tat java.util.concurrent.CompletableFuture.get(CompletableFuture.java:1)"
                + "\n\tat jdk.internal.net.http.HttpClientImpl.send(java.net.http@17/HttpClientImpl.java:1)";
        Survey survey = survey(6, i -> pool(4, 1, sending));
        assertThat(String.join("\n", SurveyText.lines(survey.pools(), survey.blindSpots())))
                .contains("STUCK", "in I/O at shop.Job.run", "the other side does not answer")
                .doesNotContain("another task");
    }

    @Test
    void theHolderOfAMonitorIsShown() {
        Survey survey =
                survey(6, i -> pool(3, 1, BLOCKED) + thread("owner", 9, 1, SLEEPING + "\n\t- locked <0x01> (a S)"));
        assertThat(String.join("\n", SurveyText.lines(survey.pools(), survey.blindSpots())))
                .contains("STUCK", "holding the lock, sleeping at shop.Job.run(Job.java:7), as in 'owner'")
                .contains("Not visible from outside");
    }

    @Test
    void aNameMayHoldQuotesAndLineBreaks() {
        assertThat(survey(1, i -> "\"VM Thread\" os_prio=0\n\n" + thread("a\"\nb-1", 1, 1, IDLE))
                        .pools())
                .extracting(PoolReport::name)
                .containsExactly("a\"\nb-*");
    }
}
