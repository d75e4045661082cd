package io.millrace.cli.inspect;

import static org.jline.utils.AttributedStyle.BOLD;
import static org.jline.utils.AttributedStyle.DEFAULT;

import com.google.gson.JsonPrimitive;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.threads.PoolReport;
import io.millrace.cli.threads.Survey;
import io.millrace.cli.threads.SurveyText;
import io.millrace.cli.threads.ThreadDump;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStringBuilder;

/** The pools of any JVM, as samples of its threads show them. */
final class ThreadView implements View {
    static final Duration WINDOW = Duration.ofSeconds(3);

    final Survey survey;
    private final Jvm jvm;
    private final Predicate<String> shown;

    ThreadView(Jvm jvm, Duration window, Predicate<String> shown) {
        this.jvm = jvm;
        this.shown = shown;
        survey = new Survey(window);
    }

    @Override
    public void refresh() {
        try {
            survey.add(new ThreadDump(jvm.threadDump(), System.nanoTime()));
        } catch (IOException failure) {
            throw jvm.lost(failure);
        }
    }

    @Override
    public List<String> poolNames() {
        return survey.pools().stream().map(PoolReport::name).toList();
    }

    @Override
    public List<String> plainLines() {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        return shownPools().stream()
                .map(pool -> Text.printable(Text.format(
                        "%s pool=%s type=%s busy=%d blocked=%d idle=%d findings=%s",
                        now,
                        new JsonPrimitive(pool.name()),
                        new JsonPrimitive(pool.type()),
                        pool.busy(),
                        pool.blocked(),
                        pool.idle(),
                        pool.findings().isEmpty()
                                ? (survey.isComplete() ? "none" : "pending")
                                : pool.findings().get(0).kind())))
                .toList();
    }

    @Override
    public List<AttributedString> draw(Screen screen, Instant now) {
        List<AttributedString> lines = new ArrayList<>();
        lines.add(screen.title(jvm, now));
        lines.add(new AttributedString(
                survey.isComplete()
                        ? "From thread samples, which show no queues, limits or failures."
                        : "Taking thread samples; findings need " + Survey.SAMPLES + ".",
                DEFAULT.faint()));
        List<PoolReport> pools = shownPools();
        for (int i = 0; i < pools.size(); i++) {
            int room = screen.rows() - lines.size();
            int left = pools.size() - i;
            if (room <= 1 && left > 1) {
                lines.add(new AttributedString(left + " more pools; --pool picks one", DEFAULT.faint()));
                break;
            }
            List<AttributedString> block = block(pools.get(i), screen);
            lines.addAll(block.size() + Math.min(left - 1, 1) <= room ? block : block.subList(0, 1));
        }
        if (pools.isEmpty()) {
            lines.add(new AttributedString("No pool has a thread."));
        }
        return screen.fit(lines);
    }

    private static List<AttributedString> block(PoolReport pool, Screen screen) {
        List<AttributedStringBuilder> lines = new ArrayList<>();
        lines.add(new AttributedStringBuilder()
                .styled(BOLD, Text.printable(pool.name()))
                .append("  " + pool.type() + "  " + SurveyText.counts(pool)));
        pool.findings()
                .forEach(finding -> screen.addFinding(
                        new Reading.Finding(finding.kind().name(), finding.severity(), finding.summary()), lines));
        if (pool.findings().isEmpty() && !pool.places().isEmpty()) {
            Text.wrap(Text.printable(SurveyText.describe(pool.places().get(0))), Math.max(2, screen.columns() - 2))
                    .forEach(line -> lines.add(new AttributedStringBuilder().styled(DEFAULT.faint(), "  " + line)));
        }
        return lines.stream().map(AttributedStringBuilder::toAttributedString).toList();
    }

    private List<PoolReport> shownPools() {
        return survey.pools().stream().filter(pool -> shown.test(pool.name())).toList();
    }
}
