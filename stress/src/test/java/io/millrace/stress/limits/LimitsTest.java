package io.millrace.stress.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.stress.chaos.Chaos;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.condition.OS;

class LimitsTest {
    @Test
    void survivesStackOverflowInTasksAndInSubmission() throws Exception {
        Child.succeeds(
                List.of("-Xss512k"),
                StackExhaustion.class,
                "tasks",
                "execute",
                "submit",
                "batch",
                "keyed",
                "schedule",
                "cancel",
                "fork",
                "urgent",
                "timeout",
                "group",
                "tenant",
                "scope");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void survivesStackOverflowWhileAVirtualThreadIsStarted() throws Exception {
        Child.succeeds(
                List.of("-Xss512k"),
                StackExhaustion.class,
                "virtual-execute",
                "virtual-submit",
                "virtual-keyed",
                "virtual-group",
                "virtual-tenant");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void keepsNoPermitWhenCompiledCodeOverflows() throws Exception {
        Child.succeeds(List.of("-Xbatch", "-XX:-TieredCompilation"), CompiledOverflow.class);
    }

    @Test
    void survivesHeapExhaustionInTasksAndInSubmission() throws Exception {
        Child.succeeds(
                List.of("-Xmx16m"),
                HeapExhaustion.class,
                "tasks",
                "tasks-that-keep-it",
                "execute",
                "submit",
                "keyed",
                "schedule",
                "timers-due",
                "key-backlog",
                "key-stop");
    }

    @Test
    void tenThousandPoolsLeaveNothingBehind() throws Exception {
        Child.succeeds(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:-UseTLAB"), ManyPools.class);
    }

    @Test
    void tenTimesTheCapacityAndTenMillionTimersTakeLinearMemory() throws Exception {
        Child.succeeds(
                List.of("-Xms1800m", "-Xmx1800m", "-Xmn900m", "-XX:-UseTLAB", "-XX:MarkSweepDeadRatio=0"),
                Backlogs.class);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no signal that suspends a process")
    void everyGuaranteeHoldsInAProcessThatIsSuspendedAndResumed() throws Exception {
        try (Child child = new Child(List.of(), Chaos.class, "3")) {
            int suspensions = 0;
            while (!child.endsWithin(300) && suspensions < 6 && child.signal("STOP")) {
                suspensions++;
                // Longer than every timeout, keep-alive and aging time that can pass in a round.
                child.endsWithin(200);
                child.signal("CONT");
            }
            child.assertSucceeds();
            assertThat(suspensions).isPositive();
        }
    }
}
