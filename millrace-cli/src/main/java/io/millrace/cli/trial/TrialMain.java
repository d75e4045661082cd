package io.millrace.cli.trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Run.ThreadCount;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;

/**
 * The measuring JVM. It reads a {@link Trial} as one line of standard input, and writes a {@link Result} to the file
 * named by its argument, since the user's code may print anything. The end of its input means that the command has
 * died, however that came about, and it follows at once.
 */
final class TrialMain {
    private TrialMain() {}

    public static void main(String[] args) {
        int status = 1;
        try {
            BufferedReader parent = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            System.setIn(InputStream.nullInputStream());
            Path resultFile = Path.of(args[0]);
            Trial trial = new Gson().fromJson(parent.readLine(), Trial.class);
            new Thread(() -> exitWith(parent, resultFile), "parent-watch").start();
            Files.writeString(resultFile, Json.RESULTS.toJson(measure(trial)));
            status = 0;
        } catch (CommandException e) {
            System.err.println(Text.printable(e.getMessage()));
        } catch (Throwable e) {
            System.err.println("The run failed: " + e);
        } finally {
            halt(status);
        }
    }

    static Result measure(Trial trial) {
        Workload workload = trial.workload();
        UserCode userCode = new UserCode(trial.classPath());
        List<Callable<?>> code = instantiate(trial, userCode);
        Plan plan = new Plan(workload);
        Subject pool = Subject.start(trial, plan, userCode);
        boolean warmupCleared = workload.warmup() == 0 || warmUp(trial, pool, code);

        Run run = new Run(plan, pool, code, trial.stepsPerNano());
        // Moves the plan and the ledger out of the young generation, where the pool would be charged for copying them.
        System.gc();
        Usage usage = new Usage();
        long end = run.play();
        Usage.Totals used = usage.soFar();
        run.ledger.close(end);

        Analysis analysis = new Analysis(plan, run.ledger);
        Figures all = analysis.all();
        int counted =
                run.threadCounts.stream().mapToInt(ThreadCount::threads).max().orElse(0);
        return new Result(
                Values.word(trial.pool()),
                pool.description(),
                pool.fixedSize(),
                all,
                analysis.byClass(),
                // Virtual threads come and go between two counts.
                pool.hasFleetingThreads() ? Math.max(counted, all.peakRunning()) : counted,
                used.cpuCores(),
                used.contextSwitches(),
                used.stolenShare(),
                analysis.generator(run.lateness, all),
                Objects.toString(run.firstFailure.get(), null),
                !warmupCleared,
                analysis.timeline(run.threadCounts));
    }

    private static List<Callable<?>> instantiate(Trial trial, UserCode code) {
        if (!trial.classPath().isEmpty()) {
            // The pool's threads take theirs from this one.
            Thread.currentThread().setContextClassLoader(code.loader);
        }
        return trial.workload().classes().stream()
                .<Callable<?>>map(type -> type.code() == null ? () -> "" : code.instantiate(type.code()))
                .toList();
    }

    private static boolean warmUp(Trial trial, Subject pool, List<Callable<?>> code) {
        Run warmup = new Run(new Plan(trial.workload().warmingUp()), pool, code, trial.stepsPerNano());
        warmup.play();
        return warmup.awaitEmpty(Math.max(Values.SECOND, trial.workload().drain()));
    }

    private static void exitWith(BufferedReader parent, Path resultFile) {
        try {
            parent.transferTo(Writer.nullWriter());
            Files.deleteIfExists(resultFile);
        } catch (IOException e) {
            System.err.println("Lost the command that started this run: " + e);
        }
        halt(1);
    }

    /** Not {@code exit}: the user's threads and shutdown hooks must not keep this process, or their own, alive. */
    private static void halt(int status) {
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        Runtime.getRuntime().halt(status);
    }
}
