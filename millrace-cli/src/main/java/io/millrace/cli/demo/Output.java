package io.millrace.cli.demo;

import io.millrace.cli.terminal.StatusLine;
import io.millrace.cli.terminal.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import picocli.CommandLine.ExitCode;

/** Prints what the tasks find, a whole line at a time, and keeps count. Any thread may call it. */
final class Output {
    /** What a shell reports for a program whose reader has gone, as in {@code sha256sum * | head}. */
    private static final int BROKEN_PIPE = 141;

    private final OutputStream out;
    private final StatusLine status;
    private final long startNanos = System.nanoTime();
    private long files;
    private long bytes;
    private long unreadable;
    private int exitStatus = ExitCode.OK;
    private volatile boolean broken;

    Output(OutputStream out, StatusLine status) {
        this.out = out;
        this.status = status;
    }

    void hashed(Path file, FileHash hash) {
        print(ChecksumLine.of(hash.hex(), file), hash.size());
    }

    private synchronized void print(byte[] line, long size) {
        if (broken) {
            return;
        }
        try {
            status.clearFor(() -> out.write(line));
            files++;
            bytes += size;
        } catch (IOException e) {
            broken = true;
            if (Text.reason(e).contains("Broken pipe")) {
                exitStatus = BROKEN_PIPE;
            } else {
                complain("cannot write to standard output", e);
            }
        }
    }

    synchronized void unreadable(Path path, IOException cause) {
        unreadable++;
        complain(path.toString(), cause);
    }

    private void complain(String subject, IOException cause) {
        exitStatus = ExitCode.SOFTWARE;
        status.println(Text.printable("millrace: " + subject + ": " + Text.reason(cause)));
    }

    /** True once standard output has failed, which makes further work pointless. */
    boolean isBroken() {
        return broken;
    }

    synchronized String tally() {
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        return Text.format("%,d %s, %,.1f MB in %.2f s", files, files == 1 ? "file" : "files", bytes / 1e6, seconds)
                + (unreadable == 0 ? "" : "; " + unreadable + " could not be read");
    }

    synchronized int exitStatus() {
        return exitStatus;
    }
}
