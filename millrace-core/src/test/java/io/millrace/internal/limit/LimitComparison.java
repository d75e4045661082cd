package io.millrace.internal.limit;

import static io.millrace.internal.limit.LimitScenario.MAX;
import static io.millrace.internal.limit.LimitScenario.MIN;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import io.millrace.internal.limit.LimitScenario.Result;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** Prints the table in docs/sizing.md: {@link AdaptiveLimit} beside Netflix's algorithms at their default settings. */
public final class LimitComparison {
    private static final int SEEDS = 200;

    private LimitComparison() {}

    public static void main(String[] args) {
        List<Supplier<Limit>> peers = List.of(
                () -> VegasLimit.newBuilder().maxConcurrency(MAX).build(),
                () -> Gradient2Limit.newBuilder()
                        .minLimit(MIN)
                        .maxConcurrency(MAX)
                        .build(),
                () -> AIMDLimit.newBuilder().minLimit(MIN).maxLimit(MAX).build());
        System.out.println("| Back end | Millrace | Vegas | Gradient2 | AIMD |");
        for (LimitScenario scenario : LimitScenario.values()) {
            Result ours = scenario.play(SEEDS, LimitScenario::ours);
            StringBuilder row = new StringBuilder("| " + scenario + cell(scenario, ours));
            for (Supplier<Limit> peer : peers) {
                row.append(cell(scenario, play(scenario, peer)));
            }
            System.out.printf(Locale.ROOT, "%s | nine in ten: %.0f%%%n", row, 100 * ours.lowRate());
        }
    }

    /** The peers are told of a failure only if it is a refusal, as their users would arrange. */
    private static Result play(LimitScenario scenario, Supplier<Limit> peer) {
        return scenario.play(SEEDS, (backEnd, random) -> {
            Limit limit = peer.get();
            return new LimitedClient(
                    backEnd,
                    random,
                    limit::getLimit,
                    (startedAt, now, failed, running, tasksWait) -> limit.onSample(
                            startedAt, Math.max(1, now - startedAt), running, failed && scenario.refuses()));
        });
    }

    private static String cell(LimitScenario scenario, Result result) {
        return scenario.refuses()
                ? String.format(
                        Locale.ROOT, " | %.0f%%, %.1f%% refused", 100 * result.meanRate(), 100 * result.meanRefused())
                : String.format(Locale.ROOT, " | %.0f%% on %.1f×", 100 * result.meanRate(), result.meanSize());
    }
}
