package io.millrace.bench.rows;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;

/** A one-thread loopback server that returns each byte after a delay, and a pool of open connections to it. */
final class SlowEcho implements AutoCloseable {
    private record Reply(long due, SocketChannel channel) {}

    private final Selector selector = Selector.open();
    private final List<Closeable> sockets = new ArrayList<>();
    private final BlockingQueue<Socket> free = new LinkedTransferQueue<>();
    private final Queue<Reply> replies = new ArrayDeque<>();
    private final ByteBuffer oneByte = ByteBuffer.allocateDirect(1);
    private final Thread server = new Thread(this::serve, "slow-echo");
    private final Duration delay;
    private volatile boolean open = true;

    SlowEcho(int connections, Duration delay) throws IOException {
        this.delay = delay;
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0))) {
            for (int i = 0; i < connections; i++) {
                Socket client = new Socket(loopback, listener.socket().getLocalPort());
                client.setTcpNoDelay(true);
                free.add(client);
                SocketChannel accepted = listener.accept();
                accepted.socket().setTcpNoDelay(true);
                accepted.configureBlocking(false).register(selector, SelectionKey.OP_READ);
                sockets.addAll(List.of(client, accepted));
            }
        }
        server.start();
    }

    /** Sends a byte, and blocks in a read until it comes back. */
    void call() {
        Waits.uninterrupted(() -> {
            Socket socket = free.take();
            try {
                socket.getOutputStream().write(1);
                Waits.check(socket.getInputStream().read() == 1, "no echo");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            free.add(socket);
        });
    }

    @Override
    public void close() throws IOException {
        open = false;
        Waits.uninterrupted(server::join);
        selector.close();
        for (Closeable socket : sockets) {
            socket.close();
        }
    }

    private void serve() {
        try {
            while (open) {
                selector.select(1);
                long now = System.nanoTime();
                for (SelectionKey key : selector.selectedKeys()) {
                    SocketChannel channel = (SocketChannel) key.channel();
                    if (channel.read(oneByte.clear()) == 1) {
                        replies.add(new Reply(now + delay.toNanos(), channel));
                    }
                }
                selector.selectedKeys().clear();
                while (!replies.isEmpty() && replies.element().due() - now <= 0) {
                    replies.remove().channel().write(oneByte.clear());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
