package io.millrace.cli.recording;

import io.millrace.cli.scenario.Values;
import java.util.HashSet;
import java.util.Set;

/** Turns a service's names into ones that a scenario allows, each different from those before it. */
final class Names {
    private static final int ROOM_FOR_A_NUMBER = 3;

    private final Set<String> taken = new HashSet<>();

    /** A Java class loses its package. */
    static String label(String name) {
        String plain = name.replaceFirst("^([a-z_]\\w*\\.)+(?=[A-Z])", "")
                .replaceAll("[\\p{C}\\p{Z}]+", " ")
                .strip();
        int end = Math.min(plain.length(), Values.MAX_NAME_LENGTH - ROOM_FOR_A_NUMBER);
        return end == 0
                ? "task"
                : plain.substring(0, Character.isHighSurrogate(plain.charAt(end - 1)) ? end - 1 : end)
                        .strip();
    }

    String next(String wanted) {
        String name = label(wanted);
        for (int number = 2; !taken.add(Values.tidy(name)); number++) {
            name = label(wanted) + " " + number;
        }
        return name;
    }
}
