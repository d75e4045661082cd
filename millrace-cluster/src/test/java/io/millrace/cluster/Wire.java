package io.millrace.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A relay on loopback between a node and its broker, which can be cut or made to lose what it carries. */
public final class Wire implements AutoCloseable {

    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final int target;
    private final int port;
    private volatile ServerSocket listener;
    private volatile Thread acceptor;
    private final Set<Socket> deaf = ConcurrentHashMap.newKeySet();
    private volatile Socket newest;

    public Wire(String url) throws IOException {
        target = portOf(url);
        port = listen(0);
    }

    private int listen(int wanted) throws IOException {
        ServerSocket opened = new ServerSocket(wanted, 50, InetAddress.getLoopbackAddress());
        listener = opened;
        acceptor = spawn(() -> accept(opened));
        return opened.getLocalPort();
    }

    public String url() {
        return "tcp://127.0.0.1:" + port;
    }

    /** Breaks the connections that exist, and lets new ones through. */
    public void cut() {
        sockets.forEach(this::drop);
    }

    void goDown() throws IOException {
        listener.close();
        cut();
    }

    void comeUp() throws IOException, InterruptedException {
        // The port is free only once that thread has let go of it.
        acceptor.join();

        listen(port);
    }

    /** The broker still hears the node. */
    void loseAnswers() {
        deaf.addAll(sockets);
    }

    /** A node opens the connection that it submits on last. */
    void loseConfirmations() {
        deaf.add(newest);
    }

    private void accept(ServerSocket from) {
        while (!from.isClosed()) {
            Socket node = null;
            try {
                node = from.accept();
                sockets.add(node);
                newest = node;
                if (from.isClosed()) {
                    drop(node);
                } else {
                    join(node, new Socket(InetAddress.getLoopbackAddress(), target));
                }
            } catch (IOException closedOrRefused) {
                if (node != null) {
                    drop(node);
                }
            }
        }
    }

    private void join(Socket node, Socket broker) throws IOException {
        sockets.add(broker);
        node.setTcpNoDelay(true);
        broker.setTcpNoDelay(true);
        spawn(() -> pump(node, broker, false));
        spawn(() -> pump(broker, node, true));
    }

    private void pump(Socket from, Socket to, boolean answers) {
        byte[] buffer = new byte[16_384];
        try {
            for (int n; (n = from.getInputStream().read(buffer)) >= 0; ) {
                if (!(answers && deaf.contains(to))) {
                    to.getOutputStream().write(buffer, 0, n);
                }
            }
        } catch (IOException cut) {
            // Ends this direction, and below the other.
        } finally {
            drop(from);
            drop(to);
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static int portOf(String url) {
        return URI.create(url).getPort();
    }

    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static Thread spawn(Runnable body) {
        Thread thread = new Thread(body, "wire");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    @Override
    public void close() throws IOException {
        goDown();
    }
}
