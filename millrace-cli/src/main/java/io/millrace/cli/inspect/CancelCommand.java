package io.millrace.cli.inspect;

import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Cancels one task that {@link TasksCommand} listed. */
@Command(
        name = "cancel",
        header = "Cancel one task of a service, by the id that 'millrace tasks' gave it.",
        description = "A running task is interrupted, and a periodic one runs no more.",
        exitCodeOnExecutionException = 2,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:it was cancelled", "1:there is no such task to cancel", "2:an error"})
public final class CancelCommand implements Callable<Integer> {
    private static final int TASKS_SEARCHED = 256;
    private static final int LOOKS = 5;
    private static final long MILLIS_BETWEEN_LOOKS = 200;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Parameters(index = "0", paramLabel = "PID", description = "The service's JVM.")
    private String pid = "";

    @Parameters(index = "1", paramLabel = "ID", description = "The task.")
    private String id = "";

    @Option(names = "--pool", paramLabel = "NAME", description = "The task's pool, if the service has several.")
    private @Nullable String poolName;

    @Override
    public Integer call() throws InterruptedException {
        if (!id.strip().matches("\\d{1,18}")) {
            throw CommandException.badInput("'" + id + "' is not a task's id. 'millrace tasks PID' lists them.");
        }
        try (Connection connection = Connection.require(Jvm.withPid(pid))) {
            Connection.Pool pool = connection.onePool(poolName);
            String task = "task " + id.strip() + " of the pool '" + pool.label() + "'";
            long number = Long.parseLong(id.strip());
            Optional<String> thread = TasksCommand.list(connection, pool, TASKS_SEARCHED).stream()
                    .filter(listed -> listed.id() == number)
                    .findFirst()
                    .map(TasksCommand.Task::thread);
            long cancelledAt = System.nanoTime();
            if (!connection.call(pool, "cancelTask", number).getAsBoolean()) {
                throw CommandException.failed(task + " has ended, cannot be cancelled, or was never listed.");
            }
            PrintWriter out = spec.commandLine().getOut();
            out.println(Text.printable("Cancelled " + task + "."));
            out.flush();
            if (thread.isPresent() && runsOn(connection, pool, thread.get(), cancelledAt)) {
                out.println(Text.printable("It was interrupted, but still runs on '" + thread.get() + "'. An interrupt"
                        + " does not end a read from a socket, a wait for a lock, or a loop that ignores it."));
            }
            return ExitCode.OK;
        }
    }

    /** A cancelled task is listed under a new id, so it is known by its thread, and by being older than the call. */
    private static boolean runsOn(Connection connection, Connection.Pool pool, String thread, long cancelledAt)
            throws InterruptedException {
        for (int look = 0; look < LOOKS; look++) {
            Thread.sleep(MILLIS_BETWEEN_LOOKS);
            List<TasksCommand.Task> tasks;
            try {
                tasks = TasksCommand.list(connection, pool, TASKS_SEARCHED);
            } catch (CommandException gone) {
                return false; // The task may have been all that a shutdown waited for.
            }
            long since = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - cancelledAt);
            if (tasks.stream().noneMatch(task -> thread.equals(task.thread()) && task.ageMillis() > since)) {
                return false;
            }
        }
        return true;
    }
}
