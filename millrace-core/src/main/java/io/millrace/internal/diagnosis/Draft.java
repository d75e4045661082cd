package io.millrace.internal.diagnosis;

import io.millrace.Finding;
import io.millrace.ThreadEvidence;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A finding while a rule puts it together. */
final class Draft {
    private static final int FRAMES_SHOWN = 16;

    private final Finding.Kind kind;
    private final String summary;
    private final Map<String, Long> evidence = new LinkedHashMap<>();
    private String subject = "";
    private List<Witness> threads = List.of();
    private String remedy = "";

    Draft(Finding.Kind kind, String summary) {
        this.kind = kind;
        this.summary = summary;
    }

    Finding.Kind kind() {
        return kind;
    }

    Draft about(String what) {
        subject = what;
        return this;
    }

    Draft figure(String name, long value) {
        evidence.put(name, value);
        return this;
    }

    Draft time(String name, long nanos) {
        return figure(name + "Millis", nanos / 1_000_000);
    }

    Draft threads(List<Witness> involved) {
        threads = involved;
        return this;
    }

    Draft remedy(String advice) {
        remedy = advice;
        return this;
    }

    Finding finish(String poolName) {
        return new Found(
                kind, poolName, subject, summary, Collections.unmodifiableMap(evidence), List.copyOf(threads), remedy);
    }

    private record Found(
            Kind kind,
            String poolName,
            String subject,
            String summary,
            Map<String, Long> evidence,
            List<ThreadEvidence> threads,
            String remedy)
            implements Finding {

        @Override
        public String toString() {
            StringBuilder text = new StringBuilder(severity() + " " + kind + ": " + summary);
            text.append(evidence.entrySet().stream()
                    .map(Object::toString)
                    .collect(Collectors.joining(", ", "\n  Evidence: ", "")));
            threads.stream()
                    .collect(Collectors.groupingBy(
                            thread -> List.of(thread.stack(), thread.lock(), thread.taskName()),
                            LinkedHashMap::new,
                            Collectors.toList()))
                    .values()
                    .forEach(alike -> describe(alike, text));
            return text.append("\n  Remedy: ").append(remedy).toString();
        }

        private static void describe(List<ThreadEvidence> alike, StringBuilder text) {
            text.append("\n  ").append(alike.get(0));
            if (alike.size() > 1) {
                text.append(" (and ").append(alike.size() - 1).append(" more like it)");
            }
            List<StackTraceElement> stack = alike.get(0).stack();
            stack.stream()
                    .limit(FRAMES_SHOWN)
                    .forEach(frame -> text.append("\n      at ").append(Witness.describe(frame)));
            if (stack.size() > FRAMES_SHOWN) {
                text.append("\n      ... ").append(stack.size() - FRAMES_SHOWN).append(" more");
            }
        }
    }
}
