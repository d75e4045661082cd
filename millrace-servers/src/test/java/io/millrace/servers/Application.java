package io.millrace.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** Answers with the name of its thread, after doing what the path says. */
final class Application extends HttpServlet {
    final Semaphore release = new Semaphore(0);
    final AtomicInteger held = new AtomicInteger();
    final CountDownLatch interrupted = new CountDownLatch(1);
    final BlockingQueue<AsyncContext> suspended = new LinkedBlockingQueue<>();

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
        switch (request.getRequestURI()) {
            case "/suspend" -> suspended.add(request.startAsync());
            case "/echo" -> echoWithoutBlocking(request.startAsync());
            case "/hold" -> {
                held.incrementAndGet();
                release.acquireUninterruptibly();
                response.getWriter().print(Thread.currentThread().getName());
            }
            case "/wait" -> waitUntilInterrupted();
            default -> response.getWriter().print(Thread.currentThread().getName());
        }
    }

    private void waitUntilInterrupted() {
        held.incrementAndGet();
        try {
            release.acquire();
        } catch (InterruptedException stopped) {
            interrupted.countDown();
        }
    }

    private void echoWithoutBlocking(AsyncContext context) throws IOException {
        ServletInputStream input = context.getRequest().getInputStream();
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        input.setReadListener(new ReadListener() {
            @Override
            public void onDataAvailable() throws IOException {
                for (int next; input.isReady() && (next = input.read()) >= 0; ) {
                    body.write(next);
                }
            }

            @Override
            public void onAllDataRead() throws IOException {
                context.getResponse().getWriter().print(body.toString(UTF_8));
                context.complete();
            }

            @Override
            public void onError(Throwable failure) {
                context.complete();
            }
        });
        suspended.add(context);
    }
}
