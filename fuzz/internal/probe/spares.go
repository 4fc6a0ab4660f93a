package probe

import "sync"

// Spares passes memory from unit to unit. Unlike a [sync.Pool], it outlasts the
// collections that come between two units. It holds as many as were ever in use at once.
type Spares[T any] struct {
	mu   sync.Mutex
	free []*T
}

// Get returns the last one put back, or a zero one.
func (s *Spares[T]) Get() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return new(T)
	}
	last := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return last
}

// Put takes one back.
func (s *Spares[T]) Put(spare *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, spare)
}
