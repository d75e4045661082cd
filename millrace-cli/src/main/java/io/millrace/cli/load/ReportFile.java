package io.millrace.cli.load;

import io.millrace.cli.report.HtmlReport;
import io.millrace.cli.report.Report;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where {@code --html} writes. It replaces an earlier report or an empty file, and nothing else. */
record ReportFile(Path file) {
    /** Lets a mistake be found before a long run. */
    void check() {
        Path folder = file.toAbsolutePath().getParent();
        boolean writable = Files.exists(file)
                ? Files.isWritable(file) && !Files.isDirectory(file)
                : folder != null && Files.isDirectory(folder) && Files.isWritable(folder);
        if (!writable) {
            throw CommandException.badInput(
                    "--html: cannot write " + file + "; expected a file in a folder that exists and is writable");
        }
        try {
            if (Files.isRegularFile(file) && Files.size(file) > 0 && !HtmlReport.isReport(file)) {
                throw CommandException.badInput("--html: " + file + " exists and is not a report, so it is left alone;"
                        + " expected the name of the page to write, as in: load shop.yaml --html shop.html");
            }
        } catch (IOException e) {
            throw CommandException.badInput("--html: " + file + ": " + Text.reason(e));
        }
    }

    void write(Report report) {
        check(); // The file may have appeared during the run.
        try {
            Files.writeString(file, HtmlReport.render(report));
        } catch (IOException e) {
            throw CommandException.failed("--html: " + file + ": " + Text.reason(e));
        }
    }
}
