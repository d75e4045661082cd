package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.StandardProtocolFamily;
import java.net.URLEncoder;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A connection to the {@link BeanAgent} in a monitored JVM. It goes through a socket file, and uses no network. */
final class Connection implements AutoCloseable {
    private static final String EVERY_POOL = "type=TaskPool,*";
    private static final Pattern NUMBERED = Pattern.compile(",id=(\\d+)$");

    /**
     * A monitored pool.
     *
     * @param id its bean's name, without the domain
     */
    record Pool(String id, String name) {
        /** Its name, and for all but the first pool of that name, a number. */
        String label() {
            Matcher number = NUMBERED.matcher(id);
            return number.find() ? name + "#" + number.group(1) : name;
        }
    }

    private final Jvm jvm;
    private final SocketChannel channel;
    private final BufferedReader in;
    private final Writer out;

    private Connection(Jvm jvm, SocketChannel channel) {
        this.jvm = jvm;
        this.channel = channel;
        in = new BufferedReader(Channels.newReader(channel, UTF_8));
        out = Channels.newWriter(channel, UTF_8);
    }

    /** Empty if the JVM has no monitored pool, or takes no agent, so that only its threads can be looked at. */
    static Optional<Connection> open(Jvm jvm, boolean threadsOnly, PrintWriter err) {
        Optional<String> pools = jvm.monitoredPools();
        if (threadsOnly || pools.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Optional.of(new Connection(jvm, connect(jvm)));
        } catch (IOException failure) {
            err.println(Text.printable("millrace: cannot read the monitored pools (" + pools.get() + "): "
                    + failure.getMessage() + ". Sampling threads instead."));
            return Optional.empty();
        }
    }

    /** For a command that thread dumps cannot serve. */
    static Connection require(Jvm jvm) {
        if (jvm.monitoredPools().isEmpty()) {
            throw CommandException.badInput("JVM " + jvm.pid()
                    + " has no monitored pool. It needs a Millrace pool, and millrace-monitor on its class path.");
        }
        try {
            return new Connection(jvm, connect(jvm));
        } catch (IOException failure) {
            throw CommandException.badInput(
                    "Cannot read the monitored pools of JVM " + jvm.pid() + ": " + failure.getMessage() + ".");
        }
    }

    private static SocketChannel connect(Jvm jvm) throws IOException {
        LinuxProcess process = new LinuxProcess(jvm.pid());
        Path inside = Path.of(LinuxProcess.IS_LINUX ? "/tmp" : System.getProperty("java.io.tmpdir"));
        Path tmp = LinuxProcess.IS_LINUX ? process.tmp() : inside;
        // Always the same name, since a JVM keeps each jar that it is given on its class path.
        String jar = ".millrace-agent-" + System.getProperty("user.name").replaceAll("\\W", "_") + ".jar";
        writeAgent(tmp, jar);
        String name = ".millrace-" + UUID.randomUUID();
        Path socket = tmp.resolve(name);
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(socket));
            if (LinuxProcess.IS_LINUX) {
                // Root may look at another user's JVM, which must be able to connect.
                Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
                Files.setAttribute(
                        socket,
                        "unix:uid",
                        Files.getAttribute(process.directory(), "unix:uid"),
                        LinkOption.NOFOLLOW_LINKS);
            }
            return jvm.attach(vm -> {
                vm.loadAgent(
                        inside.resolve(jar).toString(), inside.resolve(name).toString());
                return server.accept();
            });
        } finally {
            Files.deleteIfExists(socket);
        }
    }

    /** Moves a new file into place, so that no JVM reads half of it, or one that another user put there. */
    private static void writeAgent(Path folder, String name) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Agent-Class", BeanAgent.class.getName());
        String entry = BeanAgent.class.getName().replace('.', '/') + ".class";
        Path staged = Files.createTempFile(folder, ".millrace-", ".jar");
        try {
            try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(staged), manifest);
                    InputStream code = Objects.requireNonNull(BeanAgent.class.getResourceAsStream("/" + entry))) {
                jar.putNextEntry(new JarEntry(entry));
                code.transferTo(jar);
            }
            if (LinuxProcess.IS_LINUX) {
                Files.setPosixFilePermissions(staged, PosixFilePermissions.fromString("rw-r--r--"));
            }
            Files.move(staged, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(staged);
        }
    }

    /** For each pool, its {@code id}, its {@code diagnosis}, and these attributes with a small first letter. */
    List<JsonObject> read(String... attributes) {
        return readBeans(EVERY_POOL, Stream.concat(Stream.of("diagnose"), Stream.of(attributes)));
    }

    /** One pool's attributes, with a small first letter. */
    JsonObject attributes(Pool pool, String... attributes) {
        return readBeans(pool.id, Stream.of(attributes)).stream()
                .findAny()
                .orElseThrow(() -> CommandException.badInput("JVM " + jvm.pid() + ": the pool has terminated."));
    }

    JsonElement call(Pool pool, String operation, long argument) {
        return request(List.of("call", pool.id, operation, String.valueOf(argument)))
                .get(0);
    }

    /** The pools of this name, or all. There is at least one. */
    List<Pool> pools(@Nullable String name) {
        List<Pool> all = readBeans(EVERY_POOL, Stream.of("Name")).stream()
                .map(pool ->
                        new Pool(pool.get("id").getAsString(), pool.get("name").getAsString()))
                .toList();
        List<Pool> exact = all.stream()
                .filter(pool ->
                        name == null || pool.name.equals(name) || pool.label().equals(name))
                .toList();
        List<Pool> chosen = exact.isEmpty() && name != null
                ? all.stream()
                        .filter(pool -> pool.name.strip().equalsIgnoreCase(name.strip()))
                        .toList()
                : exact;
        if (chosen.isEmpty()) {
            throw CommandException.badInput("JVM " + jvm.pid() + " has no "
                    + (name == null
                            ? "open pool any more."
                            : "pool named '" + name + "'. It has: " + labels(all) + "."));
        }
        return chosen;
    }

    Pool onePool(@Nullable String name) {
        List<Pool> pools = pools(name);
        List<Pool> chosen = pools.size() == 1
                ? pools
                : pools.stream().filter(pool -> pool.label().equals(name)).toList();
        if (chosen.size() != 1) {
            throw CommandException.badInput(
                    "JVM " + jvm.pid() + " has several pools. Choose one with --pool: " + labels(pools) + ".");
        }
        return chosen.get(0);
    }

    private static String labels(List<Pool> pools) {
        return pools.stream().map(Pool::label).collect(Collectors.joining(", "));
    }

    private List<JsonObject> readBeans(String pattern, Stream<String> members) {
        return request(Stream.concat(Stream.of("read", pattern), members).toList()).stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }

    private List<JsonElement> request(List<String> words) {
        try {
            JsonElement answer = JsonParser.parseString(new Patience<>(() -> ask(words)).result());
            if (!answer.isJsonArray()) {
                throw CommandException.badInput("JVM " + jvm.pid() + ": "
                        + (answer.isJsonNull() ? "its monitor failed" : answer.getAsString()) + ".");
            }
            return answer.getAsJsonArray().asList();
        } catch (IOException failure) {
            throw jvm.lost(failure);
        } catch (JsonParseException cutShort) {
            throw jvm.lost(new IOException("it has probably exited", cutShort));
        }
    }

    private String ask(List<String> words) throws IOException {
        try {
            out.write(words.stream()
                    .map(word -> URLEncoder.encode(word, UTF_8))
                    .collect(Collectors.joining(" ", "", "\n")));
            out.flush();
            return Optional.ofNullable(in.readLine()).orElseThrow(EOFException::new);
        } catch (IOException closed) {
            throw new IOException("it has probably exited", closed);
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException gone) {
            // All that was asked for has been read.
        }
    }
}
