package io.millrace.parity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each everyday program on the JDK's pools and on Millrace with no settings. Millrace may do no more harm. */
class ParityTest {
    /** What the JDK's pools are known to do. Any other harm there means that the program proves nothing. */
    private static final Map<String, Harm> KNOWN_ON_JDK = Map.of(Contexts.INHERITED.name(), Harm.LEAKED_CONTEXT);

    static Stream<Program> programs() {
        String only = System.getProperty("parity.only", "");
        return Stream.of(
                        ScarceThings.PROGRAMS,
                        NestedWaits.PROGRAMS,
                        Producers.PROGRAMS,
                        Schedules.PROGRAMS,
                        Pipelines.PROGRAMS,
                        Cancellations.PROGRAMS,
                        Orders.PROGRAMS,
                        Contexts.PROGRAMS,
                        Failures.PROGRAMS,
                        Shutdowns.PROGRAMS,
                        Libraries.PROGRAMS)
                .flatMap(List::stream)
                .filter(program -> program.name().contains(only));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void millraceIsNoWorse(Program program) throws InterruptedException {
        Trial.Result jdk = Trial.onJdk(program);
        // A machine that stalls can time anything out, and that much is then allowed on both sides.
        assertThat(jdk.harms().keySet())
                .as("%s, on the JDK: %s", program, jdk)
                .isSubsetOf(Harm.TIMED_OUT, KNOWN_ON_JDK.getOrDefault(program.name(), Harm.TIMED_OUT));
        Trial.Result ours = Trial.onMillrace(program);
        if (!worse(jdk, ours).isEmpty()) {
            throw new AssertionError(
                    program + ": " + ours.harms() + " on Millrace, " + jdk.harms() + " on the JDK" + ours.pools(),
                    ours.firstException());
        }
    }

    @Test
    void harmThatOnlyMillraceDoesIsFound() throws InterruptedException {
        Program biased = new Program("biased", trial -> {
            boolean onJdk = trial.fixed(1) instanceof ThreadPoolExecutor;
            trial.runAll(trial.cached(), 3, index -> Integer.parseInt(onJdk ? "1" : "one"));
        });
        assertThat(worse(Trial.onJdk(biased), Trial.onMillrace(biased))).containsExactly(Harm.FAILED);
    }

    private static List<Harm> worse(Trial.Result jdk, Trial.Result ours) {
        return Stream.of(Harm.values())
                .filter(harm -> ours.harms().getOrDefault(harm, 0) > jdk.harms().getOrDefault(harm, 0))
                .toList();
    }
}
