package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Values.SECOND;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import io.millrace.cli.scenario.Baseline;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/** Runs trials, each in a fresh JVM that is bounded in time and memory and never outlives this one. */
public final class Trials {
    /** About how long a JVM takes to start, report and end. */
    public static final long OVERHEAD = SECOND / 2;

    /** How much longer than planned a JVM may take before it is killed. */
    private static final long GRACE = 60 * SECOND;

    private static final long POLL_MILLIS = 100;

    private final JvmOptions jvm;
    private final @Nullable Baseline baseline;
    private final StatusLine status;
    private final double stepsPerNano;

    /** Checks the user's code, if there is any, and calibrates computation for all the trials to come. */
    public Trials(Workload workload, @Nullable Baseline baseline, JvmOptions jvm, StatusLine status) {
        this.baseline = baseline;
        this.jvm = jvm;
        this.status = status;
        UserCode code = new UserCode(jvm.classPath());
        try (URLClassLoader unused = code.loader) {
            workload.classes().stream()
                    .map(TaskClass::code)
                    .filter(Objects::nonNull)
                    .forEach(code::constructorOf);
            if (baseline != null && baseline.code() != null) {
                code.makerOfPool(baseline.code());
            }
        } catch (IOException e) {
            throw CommandException.failed("--class-path: " + Text.reason(e));
        }
        stepsPerNano = Computation.measureStepsPerNano();
    }

    /** Measures one pool. {@code progress} is told the fraction done, about ten times a second. */
    public Result run(PoolKind pool, Workload workload, PoolSettings settings, DoubleConsumer progress)
            throws InterruptedException {
        try {
            Path resultFile = Files.createTempFile("millrace-", ".json");
            resultFile.toFile().deleteOnExit();
            supervise(
                    new Trial(pool, workload, settings, baseline, stepsPerNano, jvm.classPath()), resultFile, progress);
            String json = Files.readString(resultFile);
            Files.delete(resultFile);
            if (json.isEmpty()) {
                throw failure(pool, "ended without a result; does the task call System.exit?");
            }
            return Json.RESULTS.fromJson(json, Result.class);
        } catch (IOException e) {
            throw failure(pool, "failed: " + e);
        }
    }

    private void supervise(Trial trial, Path resultFile, DoubleConsumer progress)
            throws IOException, InterruptedException {
        Process child = new ProcessBuilder(command(resultFile))
                .redirectErrorStream(true)
                .start();
        Thread onExit = new Thread(() -> {
            kill(child);
            status.clear();
        });
        Thread relay = new Thread(() -> relay(child), "relay");
        relay.setDaemon(true);
        try {
            Runtime.getRuntime().addShutdownHook(onExit);
            relay.start();
            // The stream stays open: the child takes its end for this process's death.
            child.getOutputStream().write((new Gson().toJson(trial) + "\n").getBytes(UTF_8));
            child.getOutputStream().flush();
            await(child, trial, progress);
            relay.join(1000);
        } finally {
            kill(child);
            stopGuarding(onExit);
        }
        if (child.exitValue() != 0) {
            throw failure(trial.pool(), "ended with status " + child.exitValue());
        }
    }

    private List<String> command(Path resultFile) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xmx1g", "-XX:+ExitOnOutOfMemoryError"));
        command.addAll(jvm.options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(TrialMain.class.getName(), resultFile.toString()));
        return command;
    }

    private static void await(Process child, Trial trial, DoubleConsumer progress) throws InterruptedException {
        Workload workload = trial.workload();
        long expected = workload.warmup() + workload.duration() + OVERHEAD;
        long limit = expected + 2 * workload.drain() + GRACE;
        long start = System.nanoTime();
        while (!child.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            long elapsed = System.nanoTime() - start;
            if (elapsed > limit) {
                throw failure(
                        trial.pool(), "was stopped after " + Values.showTime((double) elapsed) + " with no result");
            }
            progress.accept(Math.min(1, (double) elapsed / expected));
        }
    }

    /** Whatever the child prints goes to standard error, which keeps standard output for results. */
    private void relay(Process child) {
        try (BufferedReader lines = child.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                status.println(Text.printable(line.replace("\t", "    ")));
            }
        } catch (IOException closedByKill) {
            // There is nothing more to pass on.
        }
    }

    private static void kill(Process child) {
        child.descendants().forEach(ProcessHandle::destroyForcibly);
        child.destroyForcibly().onExit().join();
    }

    private static void stopGuarding(Thread hook) throws InterruptedException {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // Ctrl-C ended the child. That is no failure to report, and the JVM is about to halt.
            Thread.currentThread().join();
        }
    }

    private static CommandException failure(PoolKind pool, String what) {
        return CommandException.failed("the JVM that measures " + Values.word(pool) + " " + what);
    }
}
