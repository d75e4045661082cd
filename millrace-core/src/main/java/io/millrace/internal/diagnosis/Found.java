package io.millrace.internal.diagnosis;

import io.millrace.Finding;
import io.millrace.ThreadEvidence;
import io.millrace.internal.evidence.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A finished finding, and its text. */
record Found(
        Kind kind,
        String poolName,
        String subject,
        String summary,
        Map<Kind, String> effects,
        Map<String, Long> evidence,
        List<ThreadEvidence> threads,
        String remedy)
        implements Finding {

    private static final int FRAMES_SHOWN = 16;

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(severity() + " " + kind + ": " + summary);
        effects.forEach((effect, what) -> text.append("\n  With it, " + effect + ": " + what));
        text.append(evidence.entrySet().stream()
                .map(Object::toString)
                .collect(Collectors.joining(", ", "\n  Evidence: ", "")));
        threads.stream()
                .collect(Collectors.groupingBy(
                        thread -> List.of(thread.stack(), thread.lockOwner(), thread.taskName()),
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
                .forEach(frame -> text.append("\n      at ").append(Text.frame(frame)));
        if (stack.size() > FRAMES_SHOWN) {
            text.append("\n      ... ").append(stack.size() - FRAMES_SHOWN).append(" more");
        }
    }
}
