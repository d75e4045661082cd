package io.millrace.cli.inspect;

import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.util.concurrent.Callable;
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
    public Integer call() {
        if (!id.strip().matches("\\d{1,18}")) {
            throw CommandException.badInput("'" + id + "' is not a task's id. 'millrace tasks PID' lists them.");
        }
        try (Connection connection = Connection.require(Jvm.withPid(pid))) {
            Connection.Pool pool = connection.onePool(poolName);
            String task = "task " + id.strip() + " of the pool '" + pool.label() + "'";
            if (!connection.call(pool, "cancelTask", Long.parseLong(id.strip())).getAsBoolean()) {
                throw CommandException.failed(task + " has ended, cannot be cancelled, or was never listed.");
            }
            spec.commandLine().getOut().println(Text.printable("Cancelled " + task + "."));
            return ExitCode.OK;
        }
    }
}
