package policies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func TestTheTypesWorkWithATypedClient(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, AddToScheme(scheme))
	decoded, _, err := serializer.NewCodecFactory(scheme).UniversalDeserializer().Decode([]byte(minimal), nil, nil)
	require.NoError(t, err)
	policy := decoded.(*FieldPolicy)

	copied := policy.DeepCopyObject().(*FieldPolicy)
	copied.Spec.Owner.Managers[0], copied.TypeMeta = "changed", metav1.TypeMeta{}
	assert.Equal(t, "opérateur", policy.Spec.Owner.Managers[0])
	assert.Empty(t, copied.Validate(), "a typed client leaves the kind out")
}
