package mouse.probe;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Tells Mouse of each test as it starts and ends, which Surefire does not. Java 8 syntax. */
public class MouseProbe implements TestExecutionListener {
    private static final int PROTOCOL = 2; // see runners/process/messages.py
    // Read once, since tests clear system properties.
    private static final String EVENTS = System.getProperty("mouse.events");
    private static final String MODULE = System.getProperty("basedir", System.getProperty("user.dir"));
    // A test may launch tests of its own, whose results are not the project's.
    private static final AtomicReference<MouseProbe> OUTERMOST = new AtomicReference<>();
    private static OutputStream events;

    private final Map<TestIdentifier, Long> startedAt = new ConcurrentHashMap<>();
    private volatile TestPlan plan;

    static boolean isInARun() {
        return OUTERMOST.get() != null;
    }

    public void testPlanExecutionStarted(TestPlan started) {
        if (EVENTS != null && OUTERMOST.compareAndSet(null, this)) {
            plan = started;
            send("kind", "listening");
        }
    }

    public void testPlanExecutionFinished(TestPlan finished) {
        plan = null;
        OUTERMOST.compareAndSet(this, null);
    }

    public void executionStarted(TestIdentifier test) {
        if (plan != null && test.isTest()) {
            startedAt.put(test, System.nanoTime());
            send("kind", "started", "class", classOf(test), "name", nameOf(test));
        }
    }

    public void executionSkipped(TestIdentifier test, String reason) {
        if (plan == null) {
            return;
        }
        if (isClass(test)) {
            for (TestIdentifier child : plan.getChildren(test)) {
                finish(child, "skipped", null);
            }
        } else {
            finish(test, "skipped", null);
        }
    }

    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (plan == null) {
            return;
        }
        String status = result.getStatus().name();
        if (status.equals("FAILED")) {
            finish(test, "failed", result.getThrowable().orElse(null));
        } else if (test.isTest()) {
            finish(test, status.equals("SUCCESSFUL") ? "passed" : "skipped", null);
        }
    }

    private void finish(TestIdentifier test, String verdict, Throwable thrown) {
        Long began = startedAt.remove(test);
        StringWriter trace = new StringWriter();
        if (thrown != null) {
            try {
                thrown.printStackTrace(new PrintWriter(trace));
            } catch (RuntimeException unprintable) {
                trace.write(thrown.getClass().getName());
            }
        }
        send("kind", "finished", "class", classOf(test), "name", nameOf(test), "verdict", verdict,
                "ms", String.valueOf(began == null ? 0 : (System.nanoTime() - began) / 1e6),
                "trace", clipped(trace.getBuffer()));
    }

    /** The message comes first, and may be of any length. */
    private static String clipped(StringBuffer trace) {
        int length = trace.length();
        return length > 60000
                ? trace.substring(0, 20000) + "\n" + trace.substring(length - 40000)
                : trace.toString();
    }

    private static boolean isClass(TestIdentifier test) {
        return !test.isTest() && test.getSource().orElse(null) instanceof ClassSource;
    }

    private String classOf(TestIdentifier test) {
        while (test != null && !isClass(test)) {
            test = plan.getParent(test).orElse(null);
        }
        return test == null ? "" : ((ClassSource) test.getSource().get()).getClassName();
    }

    private static String nameOf(TestIdentifier test) {
        return isClass(test) ? "" : test.getLegacyReportingName();
    }

    private static synchronized void send(String... fields) {
        StringBuilder line = new StringBuilder("{\"protocol\":" + PROTOCOL);
        line.append(",\"module\":").append(quoted(MODULE));
        for (int at = 0; at < fields.length; at += 2) {
            line.append(',').append(quoted(fields[at])).append(':').append(quoted(fields[at + 1]));
        }
        try {
            if (events == null) {
                events = new FileOutputStream(EVENTS, true);
            }
            // One write for each line, so that those of parallel forks do not mix.
            events.write(line.append("}\n").toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char each : text.toCharArray()) {
            if (each < ' ' || each == '"' || each == '\\') {
                json.append("\\u").append(Integer.toHexString(0x10000 | each).substring(1));
            } else {
                json.append(each);
            }
        }
        return json.append('"').toString();
    }
}
