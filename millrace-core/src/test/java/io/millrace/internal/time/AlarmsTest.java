package io.millrace.internal.time;

import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.task.Origin;
import io.millrace.testing.Pools;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AlarmsTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void anAlarmThatIsSetTwiceIsInTheWheelOnce() {
        TaskPool pool = pools.create();
        Alarms alarms = ((Origin) pool).alarms();
        Alarm alarm = new Alarm() {
            @Override
            public void fire() {}
        };
        long deadline = alarms.now() + TimeUnit.HOURS.toNanos(1);

        alarms.add(alarm, deadline);
        alarms.add(alarm, deadline);

        assertThat(alarms.remove(alarm)).isTrue();
        until(
                "the timer thread ends with its last alarm",
                () -> Pools.threadsOf(pool).isEmpty());
    }
}
