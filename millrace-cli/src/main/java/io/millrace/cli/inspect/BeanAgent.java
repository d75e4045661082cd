package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.management.Attribute;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.jspecify.annotations.Nullable;

/**
 * Runs inside a monitored JVM, and reads its pools' beans for the command. It stands in for the JDK's management agent,
 * which listens on every interface and cannot be stopped.
 *
 * <p>It connects to the command's socket file, answers each line of attribute names with a line of JSON, and ends when
 * the command hangs up. It must remain one class that needs only the JDK. A JVM keeps the first version that it loads,
 * so a new protocol needs a new class name.
 */
public final class BeanAgent {
    private BeanAgent() {}

    /** Called by the JVM with the path of the socket. */
    public static void agentmain(String socket) {
        Thread thread = new Thread(() -> serve(socket), "millrace-inspect");
        thread.setDaemon(true);
        thread.start();
    }

    private static void serve(String socket) {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            BufferedReader in = new BufferedReader(Channels.newReader(channel, UTF_8));
            Writer out = Channels.newWriter(channel, UTF_8);
            for (String request = in.readLine(); request != null; request = in.readLine()) {
                out.write(answer(request.split(",", -1)) + "\n");
                out.flush();
            }
        } catch (IOException | RuntimeException | OutOfMemoryError ended) {
            // The command sees the socket close. The program's handler of uncaught exceptions might end the JVM.
        }
    }

    /** An array of pools, or a string that says what went wrong. */
    private static String answer(String[] attributes) {
        try {
            return readAll(ManagementFactory.getPlatformMBeanServer(), attributes);
        } catch (JMException | RuntimeException failure) {
            return json(failure.toString());
        }
    }

    private static String readAll(MBeanServer server, String[] attributes) throws JMException {
        StringJoiner pools = new StringJoiner(",", "[", "]");
        for (ObjectName name : new TreeSet<>(server.queryNames(new ObjectName("io.millrace:type=TaskPool,*"), null))) {
            try {
                Map<String, Object> pool = new LinkedHashMap<>();
                pool.put("id", name);
                for (Attribute attribute :
                        server.getAttributes(name, attributes).asList()) {
                    String key = attribute.getName();
                    pool.put(Character.toLowerCase(key.charAt(0)) + key.substring(1), attribute.getValue());
                }
                pool.put("diagnosis", server.invoke(name, "diagnose", null, null));
                pools.add(json(pool));
            } catch (InstanceNotFoundException closed) {
                // It terminated since it was listed.
            } catch (RuntimeMBeanException failure) {
                // That one is how the bean of a pool that was dropped and collected answers.
                if (!(failure.getCause() instanceof IllegalStateException)) {
                    throw failure;
                }
            }
        }
        return pools.toString();
    }

    static String json(@Nullable Object value) {
        StringJoiner object = new StringJoiner(",", "{", "}");
        if (value instanceof CompositeData data) {
            data.getCompositeType().keySet().forEach(key -> object.add(member(key, data.get(key))));
        } else if (value instanceof TabularData table) {
            table.values().stream()
                    .map(CompositeData.class::cast)
                    .forEach(row -> object.add(member(row.get("key"), row.get("value"))));
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((key, entry) -> object.add(member(key, entry)));
        } else if (value instanceof Object[] elements) {
            return Arrays.stream(elements).map(BeanAgent::json).collect(Collectors.joining(",", "[", "]"));
        } else if (value instanceof Number number) {
            return Double.isFinite(number.doubleValue()) ? number.toString() : "null";
        } else {
            return value == null || value instanceof Boolean ? String.valueOf(value) : quoted(value.toString());
        }
        return object.toString();
    }

    private static String member(Object key, @Nullable Object value) {
        return quoted(String.valueOf(key)) + ":" + json(value);
    }

    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().forEach(c -> {
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits((char) c));
            } else {
                quoted.append((char) c);
            }
        });
        return quoted.append('"').toString();
    }
}
