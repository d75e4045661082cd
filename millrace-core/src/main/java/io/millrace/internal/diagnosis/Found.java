package io.millrace.internal.diagnosis;

import io.millrace.Finding;
import io.millrace.ThreadEvidence;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadSnapshot;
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
    private static final int OWN_FRAMES_SHOWN = 3;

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
        int shown = Math.min(FRAMES_SHOWN, stack.size());
        show(stack.subList(0, shown), text);
        // A driver's frames alone can fill the space, and the reader needs the line that called it.
        int own = ThreadSnapshot.innermostUserFrame(stack).map(stack::indexOf).orElse(0);
        if (own >= FRAMES_SHOWN) {
            skip(own - shown, text);
            shown = Math.min(own + OWN_FRAMES_SHOWN, stack.size());
            show(stack.subList(own, shown), text);
        }
        skip(stack.size() - shown, text);
    }

    private static void show(List<StackTraceElement> frames, StringBuilder text) {
        frames.forEach(frame -> text.append("\n      at ").append(Text.frame(frame)));
    }

    private static void skip(int frames, StringBuilder text) {
        if (frames > 0) {
            text.append("\n      ... ").append(frames).append(" more");
        }
    }
}
