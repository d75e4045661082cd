package io.millrace.spring.parity;

import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An order service that knows nothing of Millrace. */
@EnableAutoConfiguration
@EnableAsync
@EnableScheduling
@Import({Shop.Database.class, Shop.Orders.class, Shop.BackOffice.class, Shop.Heartbeat.class, Shop.Api.class})
class Shop {
    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .formLogin(Customizer.withDefaults())
                .authorizeHttpRequests(requests -> requests.requestMatchers("/admin")
                        .hasRole("ADMIN")
                        .anyRequest()
                        .authenticated())
                .build();
    }

    @Bean
    UserDetailsService users() {
        return new InMemoryUserDetailsManager(
                User.withUsername("ada").password("{noop}secret").roles("USER").build());
    }

    static String user() {
        Authentication signedIn = SecurityContextHolder.getContext().getAuthentication();
        return signedIn == null ? "nobody" : signedIn.getName();
    }

    static String traceId(Tracer tracer) {
        Span span = tracer.currentSpan();
        return span == null ? "none" : span.context().traceId();
    }

    /** Its background writes can be made to hang, each holding a connection, as on a table that is locked. */
    static class Database {
        final AtomicInteger hanging = new AtomicInteger();
        private final JdbcTemplate sql;
        private volatile CompletableFuture<Void> locked = CompletableFuture.completedFuture(null);

        Database(JdbcTemplate sql) {
            this.sql = sql;
            sql.execute("create table entries (kind varchar(20))");
        }

        void insert(String kind) {
            sql.update("insert into entries values (?)", kind);
        }

        void insertWhenUnlocked(String kind) {
            hanging.incrementAndGet();
            locked.join();
            hanging.decrementAndGet();
            insert(kind);
        }

        int count(String kind) {
            return sql.queryForObject("select count(*) from entries where kind = ?", Integer.class, kind);
        }

        void lock() {
            locked = new CompletableFuture<>();
        }

        void unlock() {
            locked.complete(null);
        }
    }

    record Placed() {}

    static class Orders {
        private final Database database;
        private final ApplicationEventPublisher events;

        Orders(Database database, ApplicationEventPublisher events) {
            this.database = database;
            this.events = events;
        }

        @Transactional
        public void place() {
            database.insert("order");
            events.publishEvent(new Placed());
        }
    }

    static class BackOffice {
        private final Database database;
        private final Tracer tracer;

        BackOffice(Database database, Tracer tracer) {
            this.database = database;
            this.tracer = tracer;
        }

        @Async
        @TransactionalEventListener
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void confirm(Placed order) {
            database.insertWhenUnlocked("confirmation");
        }

        @Async
        @Transactional
        public void reindex() {
            database.insertWhenUnlocked("index");
        }

        @Async
        @Transactional
        public CompletableFuture<Void> refund() {
            database.insert("refund");
            throw new IllegalStateException("declined");
        }

        @Async
        public CompletableFuture<String> trace() {
            return CompletableFuture.completedFuture(traceId(tracer));
        }

        /** The usual way to run background work as the system. */
        @Async
        public CompletableFuture<String> export() {
            String before = user();
            SecurityContextHolder.getContext()
                    .setAuthentication(new UsernamePasswordAuthenticationToken(
                            "system", null, AuthorityUtils.createAuthorityList("ROLE_ADMIN")));
            SecurityContextHolder.clearContext();
            return CompletableFuture.completedFuture(before);
        }
    }

    static class Heartbeat {
        final AtomicInteger beats = new AtomicInteger();

        @Scheduled(fixedDelay = 10)
        void beat() {
            beats.incrementAndGet();
        }
    }

    @RestController
    record Api(Database database, Orders orders, BackOffice office, TaskScheduler scheduler, Tracer tracer) {
        @PostMapping("/orders")
        String place() {
            orders.place();
            return "placed";
        }

        @GetMapping("/orders")
        String count() {
            return String.valueOf(database.count("order"));
        }

        @GetMapping("/receipt")
        Callable<String> receipt() {
            return () -> "for " + user();
        }

        @PostMapping("/refund")
        CompletableFuture<String> refund() {
            return office.refund().handle((done, failure) -> failure.getCause().getMessage());
        }

        @GetMapping("/trace")
        String trace() {
            String inTask = office.trace().join();
            return inTask.equals(traceId(tracer)) ? "same" : inTask;
        }

        @GetMapping("/me")
        String me() {
            return user();
        }

        @GetMapping("/admin")
        String admin() {
            return "secrets";
        }

        @PostMapping("/export")
        String export() {
            return office.export().join();
        }

        @PostMapping("/watch")
        String watch() {
            CompletableFuture<String> seen = new CompletableFuture<>();
            var job = scheduler.scheduleAtFixedRate(
                    () -> seen.complete(user() + " " + traceId(tracer)), Duration.ofMillis(10));
            String first = seen.join();
            job.cancel(false);
            return first;
        }
    }
}
