package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.demo.DemoCommand;
import io.millrace.cli.inspect.CancelCommand;
import io.millrace.cli.inspect.DiagnoseCommand;
import io.millrace.cli.inspect.RecordCommand;
import io.millrace.cli.inspect.TasksCommand;
import io.millrace.cli.inspect.TopCommand;
import io.millrace.cli.load.LoadCommand;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.tune.TuneCommand;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of the {@code millrace} command. */
@Command(
        name = "millrace",
        description = "Try, measure and inspect Millrace thread pools.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpAutoWidth = true,
        versionProvider = Millrace.Version.class,
        subcommands = {
            DemoCommand.class,
            LoadCommand.class,
            TuneCommand.class,
            DiagnoseCommand.class,
            TopCommand.class,
            TasksCommand.class,
            CancelCommand.class,
            RecordCommand.class,
            HelpCommand.class,
        })
public final class Millrace {
    private Millrace() {}

    /** Runs one subcommand, and exits with its status. */
    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    /** Returns the command, ready to execute. */
    public static CommandLine commandLine() {
        return new CommandLine(new Millrace())
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .setExpandAtFiles(false)
                .setOptionsCaseInsensitive(true)
                .setSubcommandsCaseInsensitive(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Millrace::reportBadArguments)
                .setExecutionExceptionHandler(Millrace::reportFailure);
    }

    private static int reportBadArguments(ParameterException problem, String[] args) {
        CommandLine command = problem.getCommandLine();
        if (args.length == 0) {
            command.usage(command.getErr());
            return ExitCode.USAGE;
        }
        command.getErr().println("millrace: " + Text.printable(String.valueOf(problem.getMessage())));
        UnmatchedArgumentException.printSuggestions(problem, command.getErr());
        command.getErr().println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitCode.USAGE;
    }

    private static int reportFailure(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (failure instanceof CommandException expected) {
            command.getErr().println("millrace: " + Text.printable(expected.getMessage()));
            return expected.status();
        }
        throw failure;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"millrace " + Millrace.class.getPackage().getImplementationVersion()};
        }
    }
}
