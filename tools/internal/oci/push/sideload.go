package push

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"rules_k8s_stack/tools/internal/oci/image"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file puts images straight onto the nodes of a kind or minikube cluster,
// through those programs, so that a local cluster needs no registry.

// SideloadRequest asks for the image at Path to be on the nodes of a cluster.
type SideloadRequest struct {
	// Context is the cluster's in the kubeconfig. If it is empty, the program's default applies.
	Context string
	// Repository is below pin.Kind or pin.Minikube.
	Repository, Digest string
	Path               string // anything that image.OpenBuilt accepts
}

// SideloadOptions is what Sideload needs of its caller.
type SideloadOptions struct {
	Locate plan.Locator
	// Open streams a blob, which may be in a base image's registry.
	Open func(context.Context, image.Blob) (io.ReadCloser, error)
	// Loaded is told of each image that some node lacked.
	Loaded func(reference string)
}

// A cluster is kind or minikube, with what its nodes had when it was opened.
type cluster interface {
	// has is false if there is no telling.
	has(reference string) bool
	load(ctx context.Context, reference, archive string) error
}

// Sideload makes sure that the nodes have every image. It goes one by one, since the
// nodes share this machine's disk.
func Sideload(ctx context.Context, requests []SideloadRequest, options SideloadOptions) error {
	clusters, done := map[[2]string]cluster{}, map[[2]string]bool{}
	for _, request := range requests {
		reference := pin.LocalReference(request.Repository, request.Digest)
		if done[[2]string{request.Context, reference}] {
			continue
		}
		done[[2]string{request.Context, reference}] = true

		key := [2]string{request.Context, pin.LocalCluster(request.Repository)}
		var err error
		if clusters[key] == nil {
			clusters[key], err = open(ctx, request)
		}
		if err == nil && !clusters[key].has(reference) {
			err = load(ctx, clusters[key], request, reference, options)
		}
		if err != nil {
			return fmt.Errorf("loading %s: %w", request.Repository, err)
		}
	}
	return nil
}

func open(ctx context.Context, request SideloadRequest) (cluster, error) {
	if pin.LocalCluster(request.Repository) == pin.Kind {
		return openKind(ctx, request.Context)
	}
	return openMinikube(ctx, request.Context)
}

func load(ctx context.Context, nodes cluster, request SideloadRequest, reference string, options SideloadOptions) error {
	img, err := image.OpenPinned(request.Path, request.Digest, options.Locate)
	if err != nil {
		return err
	}
	// The nodes are containers or virtual machines on this CPU.
	manifest, err := img.For("linux", runtime.GOARCH)
	if err != nil {
		return err
	}
	// The name is unique, because minikube copies it into one directory of the node.
	file, err := os.CreateTemp("", "k8s-stack-image-*.tar")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	err = writeArchive(file, reference, manifest, func(blob image.Blob) (io.ReadCloser, error) { return options.Open(ctx, blob) })
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("writing its archive: %w", err)
	}
	if err := nodes.load(ctx, reference, file.Name()); err != nil {
		return err
	}
	options.Loaded(reference)
	return nil
}

// run returns a program's stdout. Its error contains the command line and what the program said.
func run(ctx context.Context, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("`%s` is not on PATH; install it, or set `image_chroot` to a registry", program)
	}
	if err != nil {
		return "", fmt.Errorf("`%s %s`: %w: %s",
			filepath.Base(program), strings.Join(args, " "), err, strings.TrimSpace(stdout.String()+stderr.String()))
	}
	return stdout.String(), nil
}
