package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// timed prints a command's median time, CPU time and highest memory in three runs.
func timed(name string, command func() *exec.Cmd) error {
	return timedRuns(3, name, command)
}

func timedRuns(runs int, name string, command func() *exec.Cmd) error {
	var seconds, cpu []float64
	peak, output := 0.0, &lineCounter{}
	for range runs {
		process := command()
		process.Stdout, process.Stderr = output, os.Stderr
		start := time.Now()
		if err := process.Start(); err != nil {
			return err
		}
		done := make(chan error, 1)
		go func() { done <- process.Wait() }()
		// The kernel's figure for an ended child would include this process's own memory.
		for len(done) == 0 {
			peak = max(peak, peakMB(process.Process.Pid))
			time.Sleep(2 * time.Millisecond)
		}
		if err := <-done; err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		seconds = append(seconds, time.Since(start).Seconds())
		cpu = append(cpu, (process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds())
	}
	fmt.Printf("%-52s %6.2f s %6.2f s of CPU %7.1f MB %9d lines\n", name, median(seconds), median(cpu), peak, int(output.lines.Load())/runs)
	return nil
}

func (l *lab) scan() error {
	const objects = 20_000
	admin := l.cluster.Admin
	if _, err := admin.Kubectl("", "create", "namespace", "scanned"); err != nil {
		return err
	}
	data := map[string]string{}
	for i := range 10 {
		data[fmt.Sprint("key-", i)] = strings.Repeat("x", 50)
	}
	err := each(l.ctx, objects, 16, func(n int) error {
		object := &corev1.ConfigMap{
			Data: data,
			ObjectMeta: metav1.ObjectMeta{
				Name:   fmt.Sprint("c", n),
				Labels: map[string]string{"operator.kyma-project.io/managed-by": "kyma"},
			},
		}
		manager := testcluster.OwnerManager
		if n%10 == 0 {
			manager = "former-controller"
		}
		_, err := admin.Client.CoreV1().ConfigMaps("scanned").Create(l.ctx, object, metav1.CreateOptions{FieldManager: manager})
		return err
	})
	run := func(program, args string) error {
		return timed(filepath.Base(program)+" "+args, func() *exec.Cmd {
			return testcluster.Command(admin.Kubeconfig, program, strings.Fields(args)...)
		})
	}
	fmt.Printf("%d managed ConfigMaps, a tenth of them with 11 findings\n", objects)
	return cmp.Or(err, run(l.cluster.KubectlPath(), "get cm -A -o json --show-managed-fields"),
		run(l.cluster.Fieldwatch, "scan cm -o json"), run(l.cluster.Fieldwatch, "scan -o json"), run(l.cluster.Fieldwatch, "scan"))
}

// report also measures the fieldwatch binary that BESIDE names.
func (l *lab) report() error {
	s, samplesErr := l.samples(40)
	server, serverErr := l.start(&testcluster.Server{})
	if err := cmp.Or(samplesErr, serverErr); err != nil {
		return err
	}
	postErr := post(testcluster.Client(l.certificate), server, s.setImage.copy(0))
	stopErr := server.Stop()
	records, err := testcluster.Records(server.Stdout.String())
	if err := cmp.Or(postErr, stopErr, err); err != nil {
		return err
	}
	path := filepath.Join(l.cluster.Dir, "records.log")
	for _, size := range [][2]int{{1_000_000, 1000}, {200_000, 200_000}} {
		if err := writeLog(path, records[0], size[0], size[1]); err != nil {
			return err
		}
		name := fmt.Sprintf("%d records, %d distinct findings", size[0], size[1])
		if err := timeReport(name, l.cluster.Fieldwatch, path); err != nil {
			return err
		}
		if beside := os.Getenv("BESIDE"); beside != "" {
			if err := timeReport("  BESIDE", beside, path); err != nil {
				return err
			}
		}
	}
	return os.Remove(path)
}

func timeReport(name, binary, log string) error {
	return timed(name, func() *exec.Cmd { return testcluster.Command("", binary, "report", log) })
}

// writeLog varies a real record over objects and a week, in no order, with kubectl's prefixes.
func writeLog(path string, rec record.Record, lines, distinct int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(1, 1))
	start := rec.Time
	for n := range lines {
		rec.Name = "api-" + strconv.Itoa(n%distinct)
		rec.ResourceVersion = strconv.Itoa(n)
		rec.RequestUID = fmt.Sprintf("%036d", n)
		rec.Time = start.Add(time.Duration(random.Int64N(int64(7 * 24 * time.Hour))))
		fmt.Fprintf(out, "[pod/fieldwatch-0/fieldwatch] %s %s", rec.Time.Format(time.RFC3339Nano), rec.Line())
	}
	return cmp.Or(out.Flush(), file.Close())
}
