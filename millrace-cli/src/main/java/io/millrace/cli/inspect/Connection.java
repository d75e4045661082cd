package io.millrace.cli.inspect;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.millrace.cli.terminal.CommandException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import javax.management.Attribute;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.jspecify.annotations.Nullable;

/** A JMX connection to the pools of one JVM. Every failure has the exit status 2, since 1 means findings. */
final class Connection implements AutoCloseable {
    static final String HOW_TO_MONITOR = "Put io.millrace:millrace-monitor on its class path.";

    private final Jvm jvm;
    private final JMXConnector connector;
    private boolean broken;

    private Connection(Jvm jvm, JMXConnector connector) {
        this.jvm = jvm;
        this.connector = connector;
    }

    @SuppressWarnings("BanJNDI") // The address comes from the user's own JVM, which attaching has already checked.
    static Connection open(Jvm jvm) {
        try {
            if (new Patience<>(jvm::pools).result().pools() == 0) {
                throw CommandException.badInput("JVM " + jvm.pid() + " (" + jvm.command() + ") has no monitored pool. "
                        + HOW_TO_MONITOR + " If it is there, no pool is open at present.");
            }
            return new Connection(
                    jvm,
                    new Patience<>(() -> JMXConnectorFactory.connect(new JMXServiceURL(jvm.startLocalAgent())))
                            .result());
        } catch (IOException failure) {
            throw CommandException.badInput("Cannot attach to JVM " + jvm.pid() + ": " + failure.getMessage()
                    + ". It must be running, under this user, and without -XX:+DisableAttachMechanism.");
        }
    }

    /** For each pool, its {@code id}, its {@code diagnosis}, and these attributes with a small first letter. */
    List<JsonObject> read(String... attributes) {
        try {
            return new Patience<>(() -> readAll(connector.getMBeanServerConnection(), attributes)).result();
        } catch (IOException failure) {
            broken = true;
            String why = failure.getCause() != null && failure.getCause().getCause() instanceof IOException
                    ? "it has probably exited"
                    : failure.getMessage();
            throw CommandException.badInput("Lost JVM " + jvm.pid() + ": " + why + ".");
        }
    }

    private static List<JsonObject> readAll(MBeanServerConnection server, String[] attributes)
            throws IOException, JMException {
        List<JsonObject> pools = new ArrayList<>();
        for (ObjectName name : new TreeSet<>(server.queryNames(new ObjectName("io.millrace:type=TaskPool,*"), null))) {
            try {
                JsonObject pool = new JsonObject();
                pool.addProperty("id", name.toString());
                for (Attribute attribute :
                        server.getAttributes(name, attributes).asList()) {
                    String key = attribute.getName();
                    pool.add(Character.toLowerCase(key.charAt(0)) + key.substring(1), json(attribute.getValue()));
                }
                pool.add("diagnosis", json(server.invoke(name, "diagnose", null, null)));
                pools.add(pool);
            } catch (InstanceNotFoundException closed) {
                // It terminated since it was listed.
            } catch (RuntimeMBeanException failure) {
                // That one is how the bean of a pool that was dropped and collected answers.
                if (!(failure.getCause() instanceof IllegalStateException)) {
                    throw failure;
                }
            }
        }
        return pools;
    }

    private static JsonElement json(@Nullable Object value) {
        JsonObject object = new JsonObject();
        if (value instanceof CompositeData data) {
            data.getCompositeType().keySet().forEach(key -> object.add(key, json(data.get(key))));
            return object;
        } else if (value instanceof TabularData map) {
            map.values().stream()
                    .map(CompositeData.class::cast)
                    .forEach(row -> object.add(String.valueOf(row.get("key")), json(row.get("value"))));
            return object;
        } else if (value instanceof Object[] elements) {
            JsonArray array = new JsonArray();
            for (Object element : elements) {
                array.add(json(element));
            }
            return array;
        } else if (value instanceof Number number) {
            return new JsonPrimitive(number);
        } else if (value instanceof Boolean flag) {
            return new JsonPrimitive(flag);
        }
        return value == null ? JsonNull.INSTANCE : new JsonPrimitive(value.toString());
    }

    @Override
    public void close() {
        try {
            if (!broken) {
                new Patience<>(() -> {
                            connector.close();
                            return true;
                        })
                        .result();
            }
        } catch (IOException gone) {
            // All that was asked for has been read.
        }
    }
}
