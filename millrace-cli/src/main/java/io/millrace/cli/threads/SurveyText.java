package io.millrace.cli.threads;

import io.millrace.cli.terminal.Text;
import io.millrace.cli.threads.PoolReport.Finding;
import io.millrace.cli.threads.PoolReport.Place;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A survey in words. */
public final class SurveyText {
    private static final int PLACES_SHOWN = 3;
    private static final int FRAMES_SHOWN = 12;

    private SurveyText() {}

    /** Returns the lines of a report, which are not yet safe for a terminal. */
    public static List<String> lines(List<PoolReport> pools, List<String> blindSpots) {
        List<String> lines = new ArrayList<>();
        Set<List<String>> stacksShown = new HashSet<>();
        for (PoolReport pool : pools) {
            lines.add(Text.format(
                    "Pool '%s' (%s): %s. %s",
                    pool.name(),
                    pool.type(),
                    counts(pool),
                    pool.findings().isEmpty() ? "No trouble seen." : "1 finding."));
            if (pool.findings().isEmpty()) {
                pool.places().stream().limit(PLACES_SHOWN).forEach(place -> lines.add("  " + describe(place)));
            }
            for (Finding finding : pool.findings()) {
                lines.add("  " + finding.severity() + " " + finding.kind() + ": " + finding.summary());
                lines.add("  Remedy: " + finding.remedy());
                for (Place place : finding.places().stream().limit(PLACES_SHOWN).toList()) {
                    lines.add("  " + describe(place) + ", as in '"
                            + place.threads().get(0) + "'");
                    if (stacksShown.add(place.stack())) {
                        lines.addAll(stack(place));
                    }
                }
                if (finding.places().size() > PLACES_SHOWN) {
                    lines.add("  " + (finding.places().size() - PLACES_SHOWN) + " more places; --json has them all");
                }
            }
            lines.add("");
        }
        if (pools.isEmpty()) {
            lines.add("No thread of a ThreadPoolExecutor, a ForkJoinPool, Tomcat or Jetty was found.");
        }
        lines.addAll(blindSpots);
        return lines;
    }

    /** Returns what a pool's threads are doing, in numbers. */
    public static String counts(PoolReport pool) {
        return pool.busy() + " busy, " + pool.blocked() + " blocked, " + pool.idle() + " idle";
    }

    /** Returns a place in one line. */
    public static String describe(Place place) {
        return place.threads().size() + " " + place.activity() + " at " + place.at();
    }

    /** Goes at least as far as the program's own frame and its caller. */
    private static List<String> stack(Place place) {
        int depth = Math.max(FRAMES_SHOWN, place.stack().indexOf(place.at()) + 2);
        List<String> lines = new ArrayList<>();
        place.stack().stream().limit(depth).forEach(frame -> lines.add("      at " + frame));
        if (place.stack().size() > depth) {
            lines.add("      ... " + (place.stack().size() - depth) + " more");
        }
        return lines;
    }
}
