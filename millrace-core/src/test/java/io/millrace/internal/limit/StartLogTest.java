package io.millrace.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The rate on a passed-in clock, against a list of all starts. */
class StartLogTest {
    @Test
    void aStartIsAllowedExactlyWhenTheLastPeriodHasRoomForIt() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            int most = 1 + random.nextInt(20);
            long period = 1L + random.nextInt(200);
            StartLog log = new StartLog();
            log.setRate(most, period);
            List<Long> starts = new ArrayList<>();
            int reserved = 0;
            long now = Long.MAX_VALUE - 1_000;

            for (int step = 0; step < 400; step++) {
                now += random.nextInt(3) == 0 ? random.nextInt(30) : 0;
                if (random.nextInt(40) == 0) {
                    most = 1 + random.nextInt(20); // The starts so far count against the new rate.
                    log.setRate(most, period);
                }
                long time = now;
                long recent =
                        starts.stream().filter(start -> time - start <= period).count();
                assertThat((long) log.available(now))
                        .as("seed %d", seed)
                        .isEqualTo(Math.max(0, most - recent - reserved));
                if (log.available(now) == 0 && recent > 0) {
                    long next = now + log.nanosUntilNext(now);
                    assertThat(starts.stream()
                                    .filter(start -> next - start <= period)
                                    .count())
                            .isLessThan(recent);
                    assertThat(starts.stream()
                                    .filter(start -> next - 1 - start <= period)
                                    .count())
                            .isEqualTo(recent);
                }
                if (reserved > 0 && random.nextBoolean()) {
                    reserved--;
                    if (random.nextInt(8) == 0) {
                        log.cancelReservation();
                    } else {
                        log.started(now);
                        starts.add(now);
                    }
                } else if (log.available(now) > 0) {
                    log.makeRoom();
                    log.reserve();
                    reserved++;
                }
            }
        }
    }
}
