package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.net.URLDecoder;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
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
 * <p>It connects to the command's socket file, answers each line of URL-encoded words with a line of JSON, and ends
 * when the command hangs up. It must remain one class that needs only the JDK. A JVM keeps the first version that it loads,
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
                out.write(answer(Stream.of(request.split(" ", -1))
                                .map(word -> URLDecoder.decode(word, UTF_8))
                                .toList()) + "\n");
                out.flush();
            }
        } catch (IOException | RuntimeException | OutOfMemoryError ended) {
            // The command sees the socket close. The program's handler of uncaught exceptions might end the JVM.
        }
    }

    /**
     * A request is {@code read PATTERN MEMBER...}, where a member is an attribute or {@code diagnose}, or {@code call BEAN
     * OPERATION ARGUMENT...}. The answer is an array of results, or a string that says what went wrong.
     */
    private static String answer(List<String> request) {
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName name = new ObjectName("io.millrace:" + request.get(1));
            List<String> rest = request.subList(2, request.size());
            return request.get(0).equals("call")
                    ? "[" + json(call(server, name, rest.get(0), rest.subList(1, rest.size()))) + "]"
                    : readAll(server, name, rest);
        } catch (InstanceNotFoundException closed) {
            return json("the pool has terminated");
        } catch (JMException | RuntimeException failure) {
            return json(
                    failure instanceof RuntimeMBeanException thrown
                            ? thrown.getTargetException().getMessage()
                            : failure.toString());
        }
    }

    /** Each argument is an {@code int} or a {@code long}. */
    private static @Nullable Object call(MBeanServer server, ObjectName name, String operation, List<String> words)
            throws JMException {
        for (MBeanOperationInfo offered : server.getMBeanInfo(name).getOperations()) {
            if (offered.getName().equals(operation) && offered.getSignature().length == words.size()) {
                String[] types = Stream.of(offered.getSignature())
                        .map(MBeanParameterInfo::getType)
                        .toArray(String[]::new);
                Object[] arguments = new Object[types.length];
                for (int i = 0; i < types.length; i++) {
                    arguments[i] = types[i].equals("int")
                            ? (Object) Integer.valueOf(words.get(i))
                            : (Object) Long.valueOf(words.get(i));
                }
                return server.invoke(name, operation, arguments, types);
            }
        }
        throw new RuntimeMBeanException(
                new IllegalStateException("its millrace-monitor is older than this command, and cannot do this"));
    }

    private static String readAll(MBeanServer server, ObjectName pattern, List<String> members) throws JMException {
        StringJoiner pools = new StringJoiner(",", "[", "]");
        String[] attributes =
                members.stream().filter(member -> !member.equals("diagnose")).toArray(String[]::new);
        for (ObjectName name : new TreeSet<>(server.queryNames(pattern, null))) {
            try {
                Map<String, Object> pool = new LinkedHashMap<>();
                pool.put("id", name.getKeyPropertyListString());
                for (Attribute attribute :
                        server.getAttributes(name, attributes).asList()) {
                    String key = attribute.getName();
                    pool.put(Character.toLowerCase(key.charAt(0)) + key.substring(1), attribute.getValue());
                }
                if (members.contains("diagnose")) {
                    pool.put("diagnosis", server.invoke(name, "diagnose", null, null));
                }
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
        } else if (value instanceof long[] numbers) {
            return Arrays.toString(numbers);
        } else if (value instanceof int[] numbers) {
            return Arrays.toString(numbers);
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
