package io.millrace.cluster.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A file that every JVM appends to, one write a line, so it outlives them and has all events in one order. A line is an
 * event and a task; a task is its key, or "-" and a name for none, and its number in that series.
 */
final class Ledger implements AutoCloseable {
    record Tally(int stored, int ended, int repeated) {}

    private final OutputStream file;

    Ledger(Path path) throws IOException {
        file = new FileOutputStream(path.toFile(), true);
    }

    void write(String event, String task) {
        try {
            file.write((event + " " + task + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The tasks that were stored and have not ended. */
    static Set<String> outstanding(Path path) throws IOException {
        List<String> lines = Files.readAllLines(path);
        Set<String> tasks = new HashSet<>(tasksWith("stored ", lines));
        tasksWith("ended ", lines).forEach(tasks::remove);
        return tasks;
    }

    /** Fails if a task began before the one before it in its key had ended. */
    static Tally audit(List<String> lines) {
        Set<String> ended = new HashSet<>();
        List<String> skips = new ArrayList<>();
        for (String line : lines) {
            String[] words = line.split(" ", -1);
            int number = Integer.parseInt(words[2]);
            if (words[0].equals("ended")) {
                ended.add(words[1] + " " + number);
            } else if (words[0].equals("began")
                    && !words[1].startsWith("-")
                    && number > 1
                    && !ended.contains(words[1] + " " + (number - 1))) {
                skips.add(line);
            }
        }
        assertThat(skips).as("tasks that skipped ahead").isEmpty();
        List<String> stored = tasksWith("stored ", lines);
        assertThat(stored.stream().filter(task -> !ended.contains(task)))
                .as("tasks that were lost")
                .isEmpty();
        return new Tally(stored.size(), ended.size(), tasksWith("began ", lines).size() - ended.size());
    }

    private static List<String> tasksWith(String event, List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith(event))
                .map(line -> line.substring(event.length()))
                .toList();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
