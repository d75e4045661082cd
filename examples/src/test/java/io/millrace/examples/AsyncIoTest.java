package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.millrace.TaskPool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscribers;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.Channel;
import java.nio.channels.CompletionHandler;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** I/O completions and computation on one pool of two threads. */
class AsyncIoTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @AutoClose
    private final TaskPool pool = TaskPool.builder("io").threads(2).build();

    private final Set<String> threads = ConcurrentHashMap.newKeySet();

    @Test
    void anEchoServer() throws Exception {
        // The group shuts its executor down when it ends, so it gets one of its own. With a size of 0, it waits for
        // events on its own thread and parks no worker.
        AsynchronousChannelGroup group = AsynchronousChannelGroup.withCachedThreadPool(pool.unowned(), 0);
        try (AsynchronousServerSocketChannel server =
                AsynchronousServerSocketChannel.open(group).bind(ANY_PORT)) {
            accept(server);
            for (int client = 0; client < 10; client++) {
                try (Socket socket = new Socket()) {
                    socket.connect(server.getLocalAddress());
                    socket.getOutputStream().write(("hello " + client).getBytes(UTF_8));
                    socket.shutdownOutput();
                    assertThat(socket.getInputStream().readAllBytes())
                            .asString(UTF_8)
                            .isEqualTo("HELLO " + client);
                }
            }
            assertThat(threads).isNotEmpty().allMatch(name -> name.startsWith("io-worker-"));
        } finally {
            group.shutdownNow();
        }
        assertThat(group.awaitTermination(60, TimeUnit.SECONDS)).isTrue();
        assertThat(pool.isShutdown()).isFalse();
    }

    private void accept(AsynchronousServerSocketChannel server) {
        server.accept(null, then(server, connection -> {
            accept(server);
            read(connection);
        }));
    }

    private void read(AsynchronousSocketChannel connection) {
        ByteBuffer buffer = ByteBuffer.allocate(1024);
        connection.read(buffer, null, then(connection, count -> {
            if (count < 0) {
                close(connection);
            } else {
                pool.submit(() -> shout(UTF_8.decode(buffer.flip()).toString()))
                        .thenAccept(reply -> write(connection, UTF_8.encode(reply)))
                        .exceptionally(failure -> close(connection));
            }
        }));
    }

    private void write(AsynchronousSocketChannel connection, ByteBuffer reply) {
        connection.write(reply, null, then(connection, count -> {
            if (reply.hasRemaining()) {
                write(connection, reply);
            } else {
                read(connection);
            }
        }));
    }

    private <T> CompletionHandler<T, Void> then(Channel channel, Consumer<T> next) {
        return new CompletionHandler<>() {
            @Override
            public void completed(T result, Void nothing) {
                threads.add(Thread.currentThread().getName());
                next.accept(result);
            }

            @Override
            public void failed(Throwable failure, Void nothing) {
                close(channel);
            }
        };
    }

    private static Void close(Channel channel) {
        try {
            channel.close();
            return null;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Test
    void anHttpClient() throws Exception {
        HttpServer server = HttpServer.create(ANY_PORT, 0);
        server.createContext("/", exchange -> {
            byte[] body = exchange.getRequestURI().getPath().getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        try {
            // The client submits from its selector's thread, which must never wait for room.
            HttpClient client =
                    HttpClient.newBuilder().executor(pool.asContinuation()).build();
            InetSocketAddress address = server.getAddress();
            URI base = new URI("http", null, address.getAddress().getHostAddress(), address.getPort(), "/", null, null);

            List<CompletableFuture<String>> pages = IntStream.range(0, 10)
                    .mapToObj(page ->
                            HttpRequest.newBuilder(base.resolve("page" + page)).build())
                    .map(request -> client.sendAsync(request, headers -> {
                                threads.add(Thread.currentThread().getName());
                                return BodySubscribers.ofString(UTF_8);
                            })
                            .thenApplyAsync(response -> shout(response.body()), pool))
                    .toList();

            assertThat(pages.stream().map(CompletableFuture::join)).hasSize(10).startsWith("/PAGE0", "/PAGE1");
            assertThat(threads).allMatch(name -> name.startsWith("io-worker-"));
        } finally {
            server.stop(0);
        }
    }

    private String shout(String text) {
        threads.add(Thread.currentThread().getName());
        return text.toUpperCase(Locale.ROOT);
    }
}
