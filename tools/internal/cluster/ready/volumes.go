package ready

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// volumeSource is a ConfigMap or Secret without which a pod cannot start.
type volumeSource struct {
	resource api.Resource
	name     string
	items    []corev1.KeyToPath
}

func volumeSources(pod *corev1.Pod) (sources []volumeSource) {
	add := func(resource api.Resource, name string, items []corev1.KeyToPath, optional *bool) {
		if optional == nil || !*optional {
			sources = append(sources, volumeSource{resource, name, items})
		}
	}
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.ConfigMap != nil:
			add(api.ConfigMaps, volume.ConfigMap.Name, volume.ConfigMap.Items, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			add(api.Secrets, volume.Secret.SecretName, volume.Secret.Items, volume.Secret.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					add(api.ConfigMaps, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
				} else if source.Secret != nil {
					add(api.Secrets, source.Secret.Name, source.Secret.Items, source.Secret.Optional)
				}
			}
		}
	}
	return sources
}

// lacksVolumeSource asks the server, since an event only tells of the past: a kubelet
// takes up to two minutes to try a volume again.
func lacksVolumeSource(ctx context.Context, client *kube.Client, pod *corev1.Pod) bool {
	return slices.ContainsFunc(volumeSources(pod), func(source volumeSource) bool {
		found, err := client.Get(ctx, api.Ref{Resource: source.resource, Namespace: pod.Namespace, Name: source.name})
		return err == nil && (found == nil || slices.ContainsFunc(source.items, func(item corev1.KeyToPath) bool {
			return manifest.Field(found.Content, "data", item.Key) == nil &&
				manifest.Field(found.Content, "binaryData", item.Key) == nil
		}))
	})
}
