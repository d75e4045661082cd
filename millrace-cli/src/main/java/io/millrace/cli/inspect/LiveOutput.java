package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jline.terminal.Attributes;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.InfoCmp.Capability;
import org.jline.utils.NonBlockingReader;

/** The full-screen view. However the command ends, the terminal is left as it was found. */
final class LiveOutput implements Output {
    private static final long KEY_POLL_MILLIS = 100;
    private static final int CONTROL_C = 3;

    private final Terminal terminal;
    private final Attributes original;
    private final AtomicBoolean resized = new AtomicBoolean();
    private Optional<View> shown = Optional.empty();
    private boolean closed;

    private LiveOutput(Terminal terminal) {
        this.terminal = terminal;
        original = terminal.enterRawMode();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        terminal.handle(Terminal.Signal.WINCH, signal -> resized.set(true));
        terminal.puts(Capability.enter_ca_mode);
        terminal.puts(Capability.cursor_invisible);
    }

    /** Empty unless standard input and output are a terminal that can move its cursor. */
    @SuppressWarnings("SystemConsoleNull") // JLine looks again, where a console does not prove a terminal.
    static Optional<Output> open() {
        if (System.console() == null) {
            return Optional.empty();
        }
        try {
            Terminal terminal = TerminalBuilder.builder()
                    .system(true)
                    .provider(TerminalBuilder.PROP_PROVIDER_EXEC)
                    .systemOutput(TerminalBuilder.SystemOutput.SysOut)
                    .signalHandler(Terminal.SignalHandler.SIG_DFL)
                    .graphemeCluster(false)
                    .encoding(UTF_8)
                    .dumb(true)
                    .build();
            if (terminal.getStringCapability(Capability.cursor_address) != null) {
                return Optional.of(new LiveOutput(terminal));
            }
            terminal.close();
            return Optional.empty();
        } catch (IOException noTerminal) {
            return Optional.empty();
        }
    }

    @Override
    public synchronized boolean show(View view) {
        if (closed) {
            return true;
        }
        shown = Optional.of(view);
        Size size = terminal.getSize();
        // The last column stays empty, since terminals differ in what writing there does.
        Screen screen = size.getColumns() > 1 && size.getRows() > 0
                ? new Screen(size.getColumns() - 1, size.getRows())
                : new Screen(79, 24);
        int row = 0;
        for (AttributedString line : view.draw(screen, Instant.now())) {
            terminal.puts(Capability.cursor_address, row++, 0);
            line.print(terminal);
            terminal.puts(Capability.clr_eol);
        }
        terminal.puts(Capability.clr_eos);
        terminal.flush();
        return true;
    }

    @Override
    public boolean pause(Duration interval) {
        long deadline = System.nanoTime() + interval.toNanos();
        try {
            for (long left = interval.toNanos(); left > 0; left = deadline - System.nanoTime()) {
                int key = terminal.reader().read(Math.min(KEY_POLL_MILLIS, TimeUnit.NANOSECONDS.toMillis(left) + 1));
                if (key == 'q' || key == 'Q' || key == CONTROL_C || key == NonBlockingReader.EOF) {
                    return false;
                }
                if (resized.getAndSet(false)) {
                    shown.ifPresent(this::show);
                }
            }
            return true;
        } catch (IOException hungUp) {
            return false;
        }
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (terminal) {
            terminal.puts(Capability.cursor_normal);
            terminal.puts(Capability.exit_ca_mode);
            terminal.flush();
            terminal.setAttributes(original);
        } catch (IOException hungUp) {
            // There is nothing left to restore.
        }
    }
}
