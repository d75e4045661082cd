package io.millrace.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.ThreadEvidence;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Real programs under the default times of diagnosis, all side by side. A sick one must come to have exactly one
 * finding, with the right cause and remedy, and then keep it. A healthy one must never have any. A wrong
 * finding fails the test, unless the machine has had such {@link Stalls} that it may be right.
 */
class CorpusTest {
    private static final long LOOK_EVERY_MILLIS = 400;

    /** Longer than the window, which is the most that any rule needs. */
    private static final int HEALTHY_SECONDS = 17;

    /** A remedy is hedged until the trouble has shown whether it lasts. */
    private static final int SETTLING_SECONDS = 6;

    private static final int LEAST_LOOKS = 4;
    private static final Duration STEADY_FOR = Duration.ofSeconds(5);

    /**
     * A finding's stacks stop the JVM, and on a busy machine for long. So many programs would keep it stopped most of the
     * time, and all be sick. They take turns, and the JVM runs for longer than it stood.
     */
    private static final Lock LOOKING = new ReentrantLock(true);

    private static final int PAUSE_TO_LOOK_RATIO = 2;

    @TestFactory
    Stream<DynamicTest> eachProgramGetsItsFinding() {
        List<Program> programs = new ArrayList<>(SickPrograms.all());
        programs.addAll(HealthyPrograms.all());
        programs.addAll(GroupPrograms.all());
        List<DynamicTest> tests = new ArrayList<>();
        Stalls stalls = new Stalls();
        for (Program program : programs) {
            FutureTask<Void> verdict = new FutureTask<>(() -> examine(program, stalls));
            new Thread(verdict, program.name()).start();
            tests.add(dynamicTest(program.name(), () -> await(verdict)));
        }
        return tests.stream().onClose(stalls::close);
    }

    private static void await(Future<Void> verdict) throws Throwable {
        try {
            verdict.get(4 * Waits.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException failure) {
            throw failure.getCause();
        }
    }

    private static Void examine(Program program, Stalls stalls) throws Exception {
        try (Service service = new Service(program.name())) {
            program.body().start(service);
            if (program.cause() == null) {
                while (!service.hasRunFor(HEALTHY_SECONDS)) {
                    Diagnosis diagnosis = look(service);
                    assertThat(diagnosis.findings()).as(program.name()).isEmpty();
                }
            } else {
                awaitCause(program, service);
                staysTheOnlyCause(program, service);
            }
        } catch (AssertionError wrong) {
            stalls.assumeFew(wrong);
            throw wrong;
        }
        return null;
    }

    private static Diagnosis look(Service service) throws InterruptedException {
        Thread.sleep(LOOK_EVERY_MILLIS);
        LOOKING.lock();
        try {
            long began = System.nanoTime();
            Diagnosis diagnosis = service.diagnosed().diagnose();
            if (!diagnosis.isHealthy()) {
                LockSupport.parkNanos(PAUSE_TO_LOOK_RATIO * (System.nanoTime() - began));
            }
            return diagnosis;
        } finally {
            LOOKING.unlock();
        }
    }

    /** Lesser signs may come first, but none may be worse than the truth. */
    private static void awaitCause(Program program, Service service) throws InterruptedException {
        Diagnosis diagnosis;
        Finding found;
        do {
            diagnosis = look(service);
            assertThat(diagnosis.findings())
                    .as("%s", diagnosis)
                    .allMatch(finding ->
                            finding.severity().compareTo(program.cause().severity()) >= 0);
            found = diagnosis.findings().stream()
                    .filter(finding -> finding.kind() == program.cause()
                            && finding.effects().keySet().containsAll(program.effects()))
                    .findFirst()
                    .orElse(null);
        } while ((found == null || !service.hasRunFor(SETTLING_SECONDS))
                && !service.hasRunFor((int) (2 * Waits.PATIENCE.toSeconds())));
        assertThat(found)
                .as("%s with %s in %s", program.cause(), program.effects(), diagnosis)
                .isNotNull();
    }

    private static void staysTheOnlyCause(Program program, Service service) throws InterruptedException {
        StringBuilder shown = new StringBuilder();
        StringBuilder advised = new StringBuilder();
        long began = System.nanoTime();
        int looks = 0;
        do {
            Diagnosis diagnosis = look(service);
            assertThat(diagnosis.findings())
                    .as("%s", diagnosis)
                    .extracting(Finding::kind)
                    .containsExactly(program.cause());
            Finding finding = diagnosis.findings().get(0);
            assertThat(finding.threads()).extracting(ThreadEvidence::threadId).doesNotHaveDuplicates();
            program.avoids()
                    .forEach(wrong ->
                            assertThat(finding.remedy()).as("%s", diagnosis).doesNotContain(wrong));
            // A stack is that of a moment, and now and then shows a worker between two tasks.
            shown.append(finding.toString().replace(finding.remedy(), ""));
            advised.append(finding.remedy());
        } while (++looks < LEAST_LOOKS || System.nanoTime() - began < STEADY_FOR.toNanos());
        program.shows().forEach(text -> assertThat(shown).as(program.name()).contains(text));
        program.advises().forEach(text -> assertThat(advised).as(program.name()).contains(text));
    }
}
