package io.millrace.internal.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.support.LiveSettings;
import io.millrace.testing.Pools;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The log's rules, on a clock that the test sets. */
class FailureLogTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final RuntimeException boom = new IllegalStateException("boom\nforged");
    private long now;
    private boolean canCountLater = true;
    private final FailureLog log = new FailureLog("p", () -> canCountLater, () -> now);

    private void fail(int times) {
        for (int i = 0; i < times; i++) {
            log.write(Level.ERROR, "task " + i, " failed", boom);
        }
    }

    private List<String> lines() {
        return pools.logs().stream().map(LogRecord::getMessage).toList();
    }

    @Test
    void theCountFallsDueAndNamesTheLatest() {
        fail(1);
        assertThat(log.nanosUntilCounts()).isEqualTo(LiveSettings.FOREVER);
        fail(2);
        now += 5;
        fail(3);
        assertThat(log.nanosUntilCounts()).isEqualTo(FailureLog.COUNT_NANOS - 5);
        log.writeCounts();
        assertThat(log.nanosUntilCounts()).isEqualTo(LiveSettings.FOREVER);
        assertThat(lines())
                .containsExactly(
                        "Pool 'p': task 0 failed",
                        "Pool 'p': 5 more failure(s) like one logged before; the latest: task 2 failed: "
                                + "java.lang.IllegalStateException 'boom\\u000aforged'");
    }

    @Test
    void afterAQuietSpellItIsLoggedInFullAgain() {
        fail(1);
        now += FailureLog.FORGET_NANOS;
        fail(1);
        assertThat(pools.logs()).extracting(LogRecord::getThrown).containsExactly(boom, boom);
    }

    @Test
    void tooManySortsAreCountedTogether() {
        for (int sort = 0; sort < FailureLog.MAX_SORTS + 40; sort++) {
            log.write(Level.ERROR, "task", " failed in way " + sort, boom);
        }
        log.writeCounts();
        assertThat(lines()).hasSize(FailureLog.MAX_SORTS + 1).last().asString().contains("40 more failure(s) of too");
    }

    @Test
    void withNoLaterChanceRepeatsGetALineButAFloodDoesNot() {
        canCountLater = false;
        fail(1 + 100 + 2_000);
        assertThat(lines()).hasSize(1 + 100 + 2).last().asString().contains("1000 more");
        assertThat(lines().get(100)).startsWith("Pool 'p': task 100 failed: java.lang.IllegalStateException");
    }
}
