package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guarantee 21 where it needs a JVM of its own: shutdown hooks, and a small heap. Also a runtime of java.base alone. */
class EndingInChildJvmTest {
    private static String run(int status, String flag, String... arguments) throws Exception {
        return ChildJvm.run(status, List.of(flag, "-XX:+UseSerialGC"), EndingProgram.class, arguments);
    }

    /** With one core, the other tasks run only if the exiting worker is replaced. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plain                  | close          | nothing | ran 5, reported 0, terminated true
            plain                  | await          | true 0  | ran 5, reported 0, terminated true
            plain                  | within         | 0       | ran 5, reported 0, terminated true
            plain                  | idle           | true    | ran 5, reported 0, terminated false
            plain                  | unowned-close  | nothing | ran 5, reported 0, terminated true
            plain                  | unowned-await  | true 0  | ran 5, reported 0, terminated true
            twice                  | close          | nothing | ran 5, reported 0, terminated true
            alone                  | close          | nothing | ran 0, reported 5, terminated true
            alone                  | await          | false 5 | ran 0, reported 0, terminated false
            alone                  | await-for-ever | true    | ran 0, reported 5, terminated true
            alone                  | within         | 5       | ran 0, reported 0, terminated false
            alone                  | idle           | false   | ran 0, reported 0, terminated false
            alone                  | unowned-close  | nothing | ran 0, reported 5, terminated true
            keyed                  | close          | nothing | ran 5, reported 1, terminated true
            awaited                | close          | nothing | ran 5, reported 0, terminated true
            handler                | close          | nothing | ran 5, reported 1, terminated true
            handler-alone          | close          | nothing | ran 0, reported 2, terminated true
            handler-at-termination | close          | nothing | ran 0, reported 1, terminated true
            """)
    void aHookDoesNotWaitForTheTaskThatCalledExit(String shape, String how, String gave, String outcome)
            throws Exception {
        assertThat(run(EndingProgram.STATUS, "-XX:ActiveProcessorCount=1", shape, how))
                .contains("gave " + gave, outcome);
    }

    /** The timers and their futures hold about 60 MB. */
    @ParameterizedTest
    @CsvSource({"close, nothing", "within, 0", "now, " + EndingProgram.TIMERS})
    void shutdownNeedsLittleMoreMemoryThanTheTimersHold(String how, String gave) throws Exception {
        assertThat(run(0, "-Xmx112m", "timers", how))
                .contains("gave " + gave, "ended " + EndingProgram.TIMERS + " of " + EndingProgram.TIMERS);
    }

    @Test
    void diagnosisWorksWithoutTheManagementModule() throws Exception {
        assertThat(run(0, "--limit-modules=java.base", "diagnose"))
                .contains("bare-worker-", "needsTheMonitor(EndingProgram.java")
                .doesNotContain("NoClassDefFoundError");
    }
}
