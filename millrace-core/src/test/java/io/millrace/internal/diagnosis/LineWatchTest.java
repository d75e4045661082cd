package io.millrace.internal.diagnosis;

import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.RESOURCE_CONTENTION;
import static io.millrace.Finding.Kind.STUCK_TASK;
import static io.millrace.internal.diagnosis.MadeUpPool.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.ThreadFacts;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A line at a connection pool that the sizing has since shortened. */
class LineWatchTest {
    private final MadeUpPool pool = new MadeUpPool();

    /** Four borrowers stand in line for so many ticks, and then none does. */
    private void lineFor(int ticks) {
        pool.queued = tick -> 50L * (tick + 1);
        pool.borrowers = tick -> tick < ticks ? 4 : 0;
        pool.stack = List.of(
                new StackTraceElement("jdk.internal.misc.Unsafe", "park", null, -2),
                new StackTraceElement("com.zaxxer.hikari.util.ConcurrentBag", "borrow", null, -1));
        for (int id = 1; id <= 4; id++) {
            var task = new ThreadFacts.Task("query", false, false, SECOND, true, true, 0, false, null);
            pool.workers.add(
                    new ThreadFacts(id, "worker", Thread.State.WAITING, Activity.AT_SIGNAL, "Queue@1", -1, null, task));
        }
        pool.foundAt(ticks);
        pool.workers.clear();
    }

    @Test
    void itIsStillTheCauseOfTheBacklog() {
        lineFor(4);
        assertThat(pool.findingsAt(200)).singleElement().satisfies(finding -> {
            assertThat(finding.kind()).isEqualTo(RESOURCE_CONTENTION);
            assertThat(finding.subject()).isEqualTo("HikariCP");
            assertThat(finding.effects()).containsOnlyKeys(GROWING_BACKLOG);
            assertThat(finding.threads()).hasSize(4);
        });
    }

    @Test
    void aBorrowerThatWasStuckInItIsNoSecondCause() {
        lineFor(4);
        var task = new ThreadFacts.Task("query", false, false, 15 * SECOND, true, true, 0, false, null);
        pool.workers.add(
                new ThreadFacts(9, "worker", Thread.State.WAITING, Activity.AT_SIGNAL, "Queue@1", -1, null, task));
        assertThat(pool.findingsAt(40)).singleElement().satisfies(finding -> {
            assertThat(finding.kind()).isEqualTo(RESOURCE_CONTENTION);
            assertThat(finding.effects()).containsKey(STUCK_TASK);
        });
    }

    @ParameterizedTest
    @CsvSource({"true, 1", "false, 2"})
    void norIsOneThatHasJustBeenServed(boolean spentItsTimeInLine, int findings) {
        lineFor(4);
        pool.stack = List.of(new StackTraceElement("java.lang.Thread", "sleep", null, -2));
        var task = new ThreadFacts.Task("query", false, false, 15 * SECOND, true, spentItsTimeInLine, 0, false, null);
        pool.workers.add(
                new ThreadFacts(9, "worker", Thread.State.TIMED_WAITING, Activity.IO_OR_SLEEP, null, -1, null, task));

        assertThat(pool.foundAt(40)).contains(RESOURCE_CONTENTION).hasSize(findings);
    }

    @Test
    void oneThatIsStuckAtAnotherResourceIs() {
        lineFor(4);
        pool.stack = List.of(
                new StackTraceElement("jdk.internal.misc.Unsafe", "park", null, -2),
                new StackTraceElement("org.apache.commons.pool2.impl.GenericObjectPool", "borrowObject", null, -1));
        var task = new ThreadFacts.Task("query", false, false, 15 * SECOND, true, true, 0, false, null);
        pool.workers.add(
                new ThreadFacts(9, "worker", Thread.State.WAITING, Activity.AT_SIGNAL, "Queue@2", -1, null, task));

        assertThat(pool.foundAt(40)).containsExactlyInAnyOrder(RESOURCE_CONTENTION, STUCK_TASK);
    }

    @Test
    void aLineThatWasSeenOnceIsNot() {
        lineFor(1);
        assertThat(pool.foundAt(40)).containsExactly(GROWING_BACKLOG);
    }

    @Test
    void itIsNotTheCauseOfALaterBacklog() {
        lineFor(4);
        pool.queued = tick -> Math.max(0, 50L * (tick - 10));
        assertThat(pool.foundAt(40)).containsExactly(GROWING_BACKLOG);
    }

    @Test
    void aLineThatStandsCostsStacksTwiceAWindow() {
        lineFor(40);
        assertThat(pool.stacksTaken)
                .as("two looks to know it, one more, and the diagnosis")
                .isEqualTo(4 * 4);
    }
}
