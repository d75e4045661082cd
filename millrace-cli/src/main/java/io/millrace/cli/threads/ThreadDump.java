package io.millrace.cli.threads;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The Java threads in one output of {@code jcmd PID Thread.print}. */
public final class ThreadDump {
    /** A name may hold quotes and line breaks. The JVM's own threads have no number, and are left out. */
    private static final Pattern HEADER = Pattern.compile(
            "^\"(.*(?:\n(?!\").+){0,8}?)\" #(\\d+) (.*prio=.*)$", Pattern.MULTILINE | Pattern.UNIX_LINES);

    private static final Pattern CPU = Pattern.compile("cpu=(\\d+)[.,](\\d+)ms");
    private static final Pattern HOLDER = Pattern.compile("which is held by \"(.*)\"$", Pattern.MULTILINE);
    private static final Pattern LOCK = Pattern.compile("- (waiting to lock|parking to wait for|locked) +<(0x\\w+)>.*");
    private static final Pattern MODULE = Pattern.compile("\\([^()/]*/");
    private static final Pattern LAMBDA_ADDRESS = Pattern.compile("/0x\\p{XDigit}+");
    private static final String STATE = "java.lang.Thread.State: ";

    final long nanoTime;
    final List<SampledThread> threads;

    /** Reads a dump that was taken at this {@link System#nanoTime}. */
    public ThreadDump(String dump, long nanoTime) {
        this.nanoTime = nanoTime;
        String[] parts = dump.replace("\r\n", "\n").split("\nFound one Java-level deadlock:", 2);
        Set<String> deadlocked = HOLDER.matcher(parts.length > 1 ? parts[1] : "")
                .results()
                .map(holder -> holder.group(1))
                .collect(Collectors.toSet());
        List<SampledThread> found = new ArrayList<>();
        Matcher header = HEADER.matcher(parts[0]);
        while (header.find()) {
            int end = parts[0].indexOf("\n\n", header.end());
            String body = parts[0].substring(header.end(), end < 0 ? parts[0].length() : end);
            found.add(thread(header, body, deadlocked.contains(header.group(1))));
        }
        threads = List.copyOf(found);
    }

    private static SampledThread thread(Matcher header, String body, boolean inCycle) {
        String state = "RUNNABLE"; // The carrier of a virtual thread has no line for it.
        String wanted = "";
        List<String> frames = new ArrayList<>();
        List<String> held = new ArrayList<>();
        for (String line : body.lines().map(String::strip).toList()) {
            Matcher lock = LOCK.matcher(line);
            if (line.startsWith("at ")) {
                String frame = MODULE.matcher(line.substring(3)).replaceFirst("(");
                frames.add(LAMBDA_ADDRESS.matcher(frame).replaceFirst(""));
            } else if (line.startsWith(STATE)) {
                state = line.substring(STATE.length()).split(" ", 2)[0];
            } else if (lock.matches() && lock.group(1).equals("locked")) {
                held.add(lock.group(2));
            } else if (lock.matches()) {
                wanted = lock.group(2);
            }
        }
        Matcher cpu = CPU.matcher(header.group(3));
        return new SampledThread(
                Long.parseLong(header.group(2)),
                header.group(1),
                state,
                cpu.find() ? Double.parseDouble(cpu.group(1) + "." + cpu.group(2)) : Double.NaN,
                List.copyOf(frames),
                wanted,
                List.copyOf(held),
                // The JVM counts a tryLock with a time limit, though that ends by itself.
                inCycle && !state.equals("TIMED_WAITING") && !wanted.isEmpty());
    }
}
